# @package _global_
# python -m curriculum.run +experiment=distilled ladder=stsb
corpus:
  add: [task]
task:
  name: similarity
  dataset: stsb
