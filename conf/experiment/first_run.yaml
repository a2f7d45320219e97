# @package _global_
# python -m curriculum.run +experiment=first_run
# What `make run` does: the whole ladder on the built-in sample. Five passes keep it short, and leave the default rate
# too low, so there is a real gain to find. By the sample's usual 20 passes, the default has caught up.
defaults:
  - override /search: tpe

embedding:
  epochs: 5
search:
  space: all
