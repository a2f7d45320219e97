# @package _global_
# python -m curriculum.run +experiment=ladders ladder=similarity
# Word pairs have no training text for the relevance features to learn from.
features:
  name: diversity
task:
  dev: [men, mturk771]
  test: [wordsim353, simlex999, rw, mturk287]
