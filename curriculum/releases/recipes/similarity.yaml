# What recipe=similarity meant in release 2. The studies that it began keep it.
format: 1
order: shuffled
plan:
  pacing: shuffled
learner:
  name: skipgram
embedding:
  window: 9
  sample: 3.08e-05
  lr: 0.154
