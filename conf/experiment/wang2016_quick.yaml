# @package _global_
# python -m curriculum.run +experiment=wang2016_quick
# The truncation curves of Wang et al. 2016 in small. It reads 3 million tokens of Wikipedia in the place of text8's 17
# million, so its scores are lower, and it leaves out the paper's shorter trainings.
defaults:
  - wang2016
  - override /corpus: enwiki2015
  - _self_

corpus:
  max_tokens: 3000000
