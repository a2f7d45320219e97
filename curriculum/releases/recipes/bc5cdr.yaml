# What recipe=bc5cdr meant in release 2. The studies that it began keep it.
format: 1
weights:
  task_relevance: 1.0
plan:
  pacing: shuffled
  sampling: 1.5
embedding:
  window: 1
  negatives: 15
  sample: 0.002
  lr: 0.18
  subwords: affixes
