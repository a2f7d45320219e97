# @package _global_
# python -m curriculum.run +experiment=tsvetkov2016
# Tables 2 to 5 of Tsvetkov et al. 2016, with each task's winner confirmed on 10 seeds.
defaults:
  - override /corpus: enwiki2015
  - override /search: tpe

job: compare
embedding:
  epochs: 1
compare:
  tasks: [sentiment, ner, pos, parse]
  features: [diversity, prototypicality, simplicity]
search:
  confirm_seeds: 10
