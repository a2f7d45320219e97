# The winner of: curriculum +experiment=ladders ladder=bc5cdr
# The hyperparameters of ner. Every paragraph is read once in an epoch, and the fifth that scores best comes last.
format: 3
weights:
  task_relevance: 0.6368838713515244
  task_pair_relevance: -0.44206494905495586
  task_closeness: -0.5905512905012679
  task_divergence: -0.22406849068224952
  task_rare_words: 0.0
plan:
  pacing: last
embedding:
  window: 1
  sample: 0.001
  lr: 0.1
  subwords: affixes
