job: compare
learner:
  name: cbow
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
out: compare
data_dir: null
cache_dir: null
dry_run: false
logger: none
corpus:
  name: sample
  path: corpus.txt
  add: []
  tokenizer: whitespace
  language: en
  lowercase: false
  digits: rare
  hyphens: keep
  min_count: 1
  max_tokens: null
  text_field: text
  paragraph_words: 1000
features:
  name: diversity
  names:
  - types
  - type_token_ratio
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
  name: similarity
  split_seed: 0
  dims: []
  dataset: null
  train: null
  dev: dev.tsv
  test: test.tsv
  text_column: null
  label_column: null
  skip_bad_rows: false
plan:
  sampling: 0.0
  max_repeats: 8
  tokens: null
  sources: null
  pacing: sorted
search:
  name: tpe
  trials: 2
  batch: 2
  repeats: 1
  confirm_seeds: 2
  space:
  - order
  minutes: null
  ranges: null
embedding:
  dim: 4
  window: 5
  negatives: 10
  negative_reuse: 4
  sample: 0.0
  lr: 0.05
  lr_schedule: linear
  epochs: null
  weighted_loss: false
  backend: auto
  threads: 1
  batch_size: 1024
  subwords: none
  positions: false
  add_outputs: false
  init: null
  checkpoints: 0
dimensions:
  name: plain
  beta: null
  gamma: null
  outputs: true
  custom: null
compare:
  tasks: null
  features: null
  shuffles: 1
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
