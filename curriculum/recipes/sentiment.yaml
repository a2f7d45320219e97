# The winner of: curriculum +experiment=ladders ladder=sentiment
# Skip-gram, which reads more often the paragraphs that are like the task's training text.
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
