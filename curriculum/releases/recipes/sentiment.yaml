# What recipe=sentiment meant in release 2. The studies that it began keep it.
format: 1
weights:
  task_relevance: 0.6008954266749906
  task_pair_relevance: 0.350899977040989
  task_closeness: 0.6008954266749906
  task_divergence: -0.33221782944060113
  task_rare_words: -0.21059414122090633
plan:
  pacing: shuffled
  sampling: 1.38
learner:
  name: skipgram
embedding:
  lr: 0.0696
