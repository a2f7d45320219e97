# @package _global_
# python -m curriculum.run -m +experiment=distilled out=distilled
# The searches for a distilled model. Without -m it runs one of them, which ladder=NAME chooses.
defaults:
  - /ladder: banking77
  - override /corpus: enwiki2015
  - override /features: relevance
  - override /learner: distil
  - override /search: tpe

corpus:
  max_tokens: 19000000  # the first quarter
search:
  space: all
  trials: 5
workers: 1

hydra:
  sweeper:
    params:
      ladder: banking77,sst,stsb
