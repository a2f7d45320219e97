# @package _global_
# python -m curriculum.run +experiment=gensim rival=sentiment
# gensim starts from the settings that our own search tries first for a classifier.
task:
  name: sentiment
learner:
  options: {dim: 300, lr: 0.1, lowercase: true, min_count: 5}
