# @package _global_
# python -m curriculum.run +experiment=first_run
# What `make run` does: a short search on the built-in sample. Its first step is what job=train gives.
# It keeps to the default width, so that it takes about a minute.
defaults:
  - override /search: tpe

features:
  names: [types, type_token_ratio, entropy, simpson]  # on this text, quadratic_entropy all but repeats entropy
search:
  space: [settings, order]
  trials: 4
embedding:
  dim: 100
