# The winner of: curriculum +experiment=ladders ladder=sentiment
# Wide CBOW on lowercased text, which reads more often the paragraphs that are like the task's training text.
format: 3
weights:
  task_relevance: 1.0
plan:
  pacing: shuffled
  sampling: 1.5
embedding:
  dim: 600
  negatives: 5
  lr: 0.1
corpus:
  lowercase: true
  min_count: 5
