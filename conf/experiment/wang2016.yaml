# @package _global_
# python -m curriculum.run -m +experiment=wang2016 embedding.epochs=10,50,100
# The truncation curves of Wang et al. 2016. They give the rate and the width; the rest are word2vec's defaults, with
# the subsampling of its text8 demo.
defaults:
  - override /corpus: text8

job: truncate
corpus:
  lowercase: true
  min_count: 5
task:
  dev: [wordsim353, men]  # each gets its own curves
  test: simlex999
embedding:
  negatives: 5
  epochs: 100
truncate:
  k: [5, 10, 20, 50, 100]
