# The winner of: curriculum +experiment=ladders ladder=parse
# CBOW with affixes, position weights and a narrow window, on shuffled text.
format: 1
order: shuffled
plan:
  pacing: shuffled
embedding:
  window: 2
  sample: 0.001
  lr: 0.18
  subwords: affixes
  positions: true
