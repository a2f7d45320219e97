job: search
order: shuffled
weights: null
weights_from: null
vectors: null
runs: null
seed: 0
device: cpu
workers: 1
out: killed
data_dir: null
cache_dir: null
dry_run: false
corpus:
  path: corpus.txt
  tokenizer: whitespace
  language: en
  lowercase: null
  digits: fold
  hyphens: keep
  min_count: 1
  max_tokens: null
  text_field: text
  paragraph_words: 1000
  name: sample
features:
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
  name: diversity
task:
  dataset: null
  train: tags.tsv
  dev: null
  test: null
  text_column: null
  label_column: null
  tags: auto
  split_seed: 0
  epochs: null
  fine_tune: false
  dims: []
  name: pos
search:
  trials: 4
  batch: 2
  repeats: 1
  confirm_seeds: 2
  name: tpe
dimensions:
  beta: null
  gamma: null
  outputs: true
  name: plain
embedding:
  dim: 4
  window: 5
  negatives: 10
  negative_reuse: 4
  sample: 0
  lr: 0.05
  lr_schedule: linear
  epochs: null
  weighted_loss: false
  backend: auto
  batch_size: 1024
compare:
  tasks: null
  features: null
  shuffles: 10
  contrast_seeds: null
  controls: []
truncate:
  methods: null
  k: null
export:
  dim: null
  max_words: null
  dtype: float32
  format: text
executor:
  address: null
  name: local
