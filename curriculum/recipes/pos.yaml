# The tuned settings of: curriculum +experiment=ladders ladder=pos, at commit 7008caf
# CBOW with affixes, position weights and a narrow window, which keeps rare words and reads shuffled text.
format: 3
order: shuffled
plan:
  pacing: shuffled
embedding:
  window: 2
  sample: 0.002
  lr: 0.18
  subwords: affixes
  positions: true
corpus:
  min_count: 2
