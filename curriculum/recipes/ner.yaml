# The tuned settings of: curriculum +experiment=ladders ladder=ner, at commit 7008caf
# CBOW with affixes and the narrowest window.
format: 3
order: shuffled
plan:
  pacing: shuffled
embedding:
  window: 1
  sample: 0.001
  lr: 0.1
  subwords: affixes
