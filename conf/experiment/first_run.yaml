# @package _global_
# python -m curriculum.run +experiment=first_run
# What `make run` does: a short ladder on the built-in sample. It keeps to the default width, to take about a minute.
defaults:
  - override /search: tpe

search:
  space: [settings, order]
  trials: 4
  ranges:
    embedding.dim: [100]
