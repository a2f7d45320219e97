# Apply it with: curriculum job=train recipe=THIS_FILE corpus.path=TEXT. Keys given there overrule these.
format: 1
order: shuffled
plan:
  pacing: shuffled
  sampling: 0.0
  tokens: null
  sources: null
learner:
  name: cbow
dimensions:
  name: plain
  beta: null
  gamma: null
  outputs: true
embedding:
  dim: 4
  window: 9
  negatives: 10
  negative_reuse: 4
  sample: 0.0
  lr: 0.18
  lr_schedule: linear
  epochs: null
  weighted_loss: false
  backend: auto
  batch_size: 1024
  subwords: none
  positions: false
  init: null
features: {}
