# @package _global_
# python -m curriculum.run +experiment=ladders ladder=sentiment
task:
  name: sentiment
