# What recipe=parse meant in release 2. The studies that it began keep it.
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
