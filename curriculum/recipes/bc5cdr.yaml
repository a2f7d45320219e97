# The winner of: curriculum +experiment=ladders ladder=bc5cdr
# Like ner, with a higher rate and more negatives. It was found on Wikipedia with clinical trials added.
format: 1
weights:
  task_relevance: 1.0
plan:
  pacing: shuffled
  sampling: 1.5
embedding:
  window: 1
  negatives: 15
  sample: 0.002
  lr: 0.18
  subwords: affixes
