# The winner of: curriculum +experiment=ladders ladder=pos
# CBOW with affixes, position weights and the narrowest window, on shuffled text.
format: 1
order: shuffled
plan:
  pacing: shuffled
embedding:
  window: 1
  sample: 0.002
  lr: 0.162
  subwords: affixes
  positions: true
