# @package _global_
# python -m curriculum.run +experiment=language_model
# The whole method on named data, in ten minutes on two cores: which of Wikipedia's paragraphs prepare a small
# transformer for biomedical abstracts, and in what order.
defaults:
  - override /corpus: enwiki2015
  - override /task: language_model

task:
  dataset: bc5cdr
corpus:
  max_tokens: 12000000
plan:
  tokens: 400000
