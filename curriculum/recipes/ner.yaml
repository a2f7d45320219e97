# The winner of: curriculum +experiment=ladders ladder=ner
# CBOW with affixes and the narrowest window, which reads more often the paragraphs with the task's words.
format: 1
weights:
  task_relevance: 1.0
plan:
  pacing: shuffled
  sampling: 1.5
embedding:
  window: 1
  sample: 0.002
  lr: 0.139
  subwords: affixes
