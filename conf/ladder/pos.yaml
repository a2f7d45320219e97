# @package _global_
# python -m curriculum.run +experiment=ladders ladder=pos
task:
  name: pos
