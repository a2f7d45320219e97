# @package _global_
# python -m curriculum.run +experiment=tsvetkov2016_quick
# Tables 2 to 5 of Tsvetkov et al. 2016 in small. It leaves out NER, POS and parsing, 99% of the text, and half of the
# seeds. So little text needs eleven passes, where the paper makes one.
defaults:
  - tsvetkov2016
  - _self_

corpus:
  max_tokens: 750000
  min_count: 3
embedding:
  epochs: 11
compare:
  tasks: [sentiment]
  shuffles: 5
search:
  confirm_seeds: 5
