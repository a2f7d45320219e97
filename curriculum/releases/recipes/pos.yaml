# What recipe=pos meant in release 2. The studies that it began keep it.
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
