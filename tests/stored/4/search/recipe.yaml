# Apply it with: curriculum job=train recipe=THIS_FILE corpus.path=TEXT. Keys given there overrule these.
format: 3
order: shuffled
embedding:
  dim: 4
  epochs: null
  lr: 0.3
  weighted_loss: false
learner:
  scale: 12.0
  anchor: 0.004
  dropout: 0.3
  pairs: 10
  name: contrastive
dimensions:
  name: plain
  beta: null
  gamma: null
  outputs: true
  custom: null
plan:
  sampling: 0.0
  tokens: null
  sources: null
  pacing: sorted
