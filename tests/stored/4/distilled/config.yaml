job: train
learner:
  name: distil
  teacher: teacher
  prompt: null
  ridge: 0.2
order: shuffled
weights: null
weights_from: null
recipe: null
recipes: null
model: null
input: null
k: null
vectors: null
runs: null
encoding: null
seed: 0
device: cpu
workers: 1
out: distilled
data_dir: null
cache_dir: null
dry_run: false
logger: none
corpus:
  name: task
  path: null
  add: []
  tokenizer: spacy
  language: en
  lowercase: true
  digits: rare
  hyphens: keep
  min_count: 2
  max_tokens: null
  text_field: text
  paragraph_words: 1000
features:
  name: diversity
  names: null
  custom: []
  table: null
  word_lm_order: 3
  char_lm_order: 5
  pipeline: en_core_web_sm
  aoa: null
  concreteness: null
  mrc: null
  titles: null
  wordnet: null
task:
  name: classification
  split_seed: 0
  dims: []
  dataset: null
  train: two.tsv
  dev: null
  test: null
  text_column: null
  label_column: null
  skip_bad_rows: false
  model: full
  folds: null
  unlabelled: null
  min_accuracy: 95.0
plan:
  sampling: 0.0
  max_repeats: 8
  tokens: null
  sources: null
  pacing: sorted
search:
  name: botorch
  trials: 10
  batch: 2
  repeats: 1
  confirm_seeds: 5
  space:
  - order
  minutes: null
  ranges: null
embedding:
  dim: 4
  weighted_loss: false
dimensions:
  name: plain
  beta: null
  gamma: null
  outputs: true
  custom: null
compare:
  tasks: null
  features: null
  shuffles: 10
  contrast_seeds: null
  controls: []
truncate:
  methods: null
  k: null
  keep: null
export:
  dim: null
  max_words: null
  dtype: float32
  format: text
  rotation: null
executor:
  name: local
  address: null
