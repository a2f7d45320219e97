# @package _global_
# python -m curriculum.run +experiment=distilled ladder=banking77
corpus:
  add: [task]
task:
  name: sentiment
  dataset: banking77
