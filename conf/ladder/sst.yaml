# @package _global_
# python -m curriculum.run +experiment=distilled ladder=sst
# The film reviews are Pang and Lee's, as NLTK packs them.
corpus:
  add: [task, "${oc.env:CURRICULUM_DATA,.}/corpora/movie_reviews.zip"]
task:
  name: sentiment
  dataset: sst
