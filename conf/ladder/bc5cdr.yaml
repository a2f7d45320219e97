# @package _global_
# python -m curriculum.run +experiment=ladders ladder=bc5cdr
# docs/results.md says how the file of clinical trials is made.
corpus:
  add: ["${oc.env:CURRICULUM_DATA,.}/corpora/clinical-trials/trials.txt.xz"]
task:
  name: ner
  dataset: bc5cdr
