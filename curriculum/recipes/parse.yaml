# The winner of: curriculum +experiment=ladders ladder=parse
# CBOW with affixes, position weights and a narrow window, which reads more often the paragraphs that are like the task's.
format: 3
weights:
  task_relevance: 0.5773502691896258
  task_pair_relevance: 0.5773502691896258
  task_closeness: 0.5773502691896258
  task_divergence: 0.0
  task_rare_words: 0.0
plan:
  pacing: shuffled
  sampling: 1.5
embedding:
  dim: 200
  window: 2
  sample: 0.001
  lr: 0.1
  subwords: affixes
  positions: true
corpus:
  min_count: 5
