# @package _global_
# python -m curriculum.run +experiment=gensim rival=sentiment
# The rival of docs/results.md: gensim, with the text, ranges and minutes of +experiment=ladders. Run it from a checkout.
# Five seeds of gensim would take most of the minutes, so its winner is confirmed afterwards, by job=contrast.
defaults:
  - /rival: sentiment
  - override /corpus: enwiki2015
  - override /features: relevance

corpus:
  max_tokens: 19000000
embedding:
  epochs: 5  # where our own search starts; a custom learner's default is 1
learner:
  custom: experiments/gensim_learner.py:learn
search:
  space: [settings, sampling, order]
  minutes: 45
  confirm_seeds: 0
  ranges:
    embedding.epochs: [2, 15]
    learner.options.skipgram: [false, true]
    learner.options.ngrams: [false, true]
    learner.options.dim: [100, 200, 300, 600]
    learner.options.lr: [0.015, 0.18]
    learner.options.window: [1, 10]
    learner.options.sample: [1.0e-5, 2.0e-3]
    learner.options.negatives: [5, 10, 15]
    learner.options.lowercase: [false, true]
    learner.options.min_count: [2, 5, 10, 20]
workers: 1
