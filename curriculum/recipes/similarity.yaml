# The tuned settings of: curriculum +experiment=ladders ladder=similarity, at commit 7008caf
# Skip-gram with strong subsampling, for nine epochs of shuffled text.
format: 3
order: shuffled
plan:
  pacing: shuffled
learner:
  name: skipgram
embedding:
  window: 6
  sample: 1.0e-05
  lr: 0.0745
  epochs: 9
corpus:
  min_count: 5
