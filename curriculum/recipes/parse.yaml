# The tuned settings of: curriculum +experiment=ladders ladder=parse, at commit 7008caf
# CBOW with affixes, position weights and a narrow window.
format: 3
order: shuffled
plan:
  pacing: shuffled
embedding:
  dim: 200
  window: 2
  sample: 0.001
  lr: 0.1
  subwords: affixes
  positions: true
corpus:
  min_count: 5
