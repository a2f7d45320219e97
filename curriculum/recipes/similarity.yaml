# The winner of: curriculum +experiment=ladders ladder=similarity
# Skip-gram with a wide window and strong subsampling, on shuffled text.
format: 1
order: shuffled
plan:
  pacing: shuffled
learner:
  name: skipgram
embedding:
  window: 9
  sample: 3.08e-05
  lr: 0.154
