# @package _global_
# python -m curriculum.run -m +experiment=ladders out=ladders
# The ladders of docs/results.md. Without -m it runs one of them, which ladder=NAME chooses.
defaults:
  - /ladder: sentiment
  - override /corpus: enwiki2015
  - override /features: relevance

corpus:
  max_tokens: 19000000  # the first quarter
search:
  space: all
  minutes: 45
workers: 1

hydra:
  sweeper:
    params:
      ladder: sentiment,ner,pos,parse,similarity,bc5cdr
