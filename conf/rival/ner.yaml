# @package _global_
# python -m curriculum.run +experiment=gensim rival=ner
# gensim starts from the settings that our own search tries first for a tagger. It has n-grams, but no affixes.
task:
  name: ner
learner:
  options: {ngrams: true, window: 1, sample: 1.0e-3, lr: 0.1}
