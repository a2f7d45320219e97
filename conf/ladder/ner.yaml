# @package _global_
# python -m curriculum.run +experiment=ladders ladder=ner
task:
  name: ner
