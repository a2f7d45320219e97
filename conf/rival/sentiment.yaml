# @package _global_
# python -m curriculum.run +experiment=gensim rival=sentiment
# gensim starts from the best starting point of our own search.
task:
  name: sentiment
learner:
  options: {dim: 600, negatives: 5, lr: 0.1, lowercase: true, min_count: 5}
