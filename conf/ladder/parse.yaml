# @package _global_
# python -m curriculum.run +experiment=ladders ladder=parse
task:
  name: parse
