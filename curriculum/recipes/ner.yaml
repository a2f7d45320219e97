# The winner of: curriculum +experiment=ladders ladder=ner
# CBOW with affixes and the narrowest window, which reads more often the paragraphs with the task's words.
format: 3
weights:
  task_relevance: 0.604582724567608
  task_pair_relevance: -0.2001446233837254
  task_closeness: 0.48388378734335563
  task_divergence: 0.07978217502083516
  task_rare_words: 0.5949059957507484
plan:
  pacing: shuffled
  sampling: 2.58
embedding:
  window: 1
  sample: 0.001
  lr: 0.1
  subwords: affixes
