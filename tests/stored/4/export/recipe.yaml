# Apply it with: curriculum job=train recipe=THIS_FILE corpus.path=TEXT. Keys given there overrule these.
format: 3
order: shuffled
embedding:
  dim: 4
  window: 5
  negatives: 10
  negative_reuse: 4
  sample: 0.0
  lr: 0.05
  lr_schedule: linear
  epochs: null
  weighted_loss: false
  backend: auto
  threads: 1
  batch_size: 1024
  subwords: none
  positions: false
  add_outputs: false
  init: null
dimensions:
  name: pca
  beta: null
  gamma: null
  outputs: true
  custom: null
plan:
  sampling: 0.0
  tokens: null
  sources: null
  pacing: sorted
learner:
  name: cbow
