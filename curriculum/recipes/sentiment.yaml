# The tuned settings of: curriculum +experiment=ladders ladder=sentiment, at commit 7008caf
# Wide CBOW on lowercased text.
format: 3
order: shuffled
plan:
  pacing: shuffled
embedding:
  dim: 600
  negatives: 5
  lr: 0.1
corpus:
  lowercase: true
  min_count: 5
