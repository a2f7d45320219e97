# Apply it with: curriculum job=train recipe=THIS_FILE corpus.path=TEXT. Keys given there overrule these.
format: 3
order: shuffled
embedding:
  dim: 4
  weighted_loss: false
learner:
  teacher: teacher
  prompt: null
  ridge: 0.2
  name: distil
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
