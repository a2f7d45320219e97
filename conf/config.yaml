# python -m curriculum.run
# docs/configuration.md describes every key.
defaults:
  - _self_
  - optional marks: defaults
  - corpus: null
  - features: null
  - task: null
  - search: null
  - learner: null
  - dimensions: null
  - executor: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

job: search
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
workers: null
out: null
data_dir: null
cache_dir: null
dry_run: false
logger: none

corpus:
  name: sample
  path: null
  add: []
  tokenizer: null
  language: en
  lowercase: null
  digits: null
  hyphens: keep
  min_count: null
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
  name: similarity
  dataset: null
  train: null
  dev: null
  test: null
  text_column: null
  label_column: null
  tags: auto
  split_seed: 0
  epochs: null
  fine_tune: false
  dims: []
  skip_bad_rows: false
  folds: null
  model: null
  documents: null
  unlabelled: null
  min_accuracy: 95
  device: null

plan:
  sampling: 0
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
  space: [order]
  minutes: null
  ranges: null

learner:
  name: cbow
  custom: null
  options: null
  teacher: null
  prompt: null
  ridge: null
  scale: null
  anchor: null
  dropout: null
  pairs: null

dimensions:
  name: plain
  beta: null
  gamma: null
  outputs: true
  custom: null

embedding:
  dim: 100
  window: 5
  negatives: 10
  negative_reuse: 4
  sample: 1.0e-4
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

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}
    subdir: ${hydra.job.num}
  job:
    name: curriculum
    chdir: false
  help:
    template: |
      Learn the best training text and settings for task-specific static vectors, and test which gain is real.

      Usage: python -m curriculum.run [-m] key=value ...    (-m sweeps over comma-separated values)

        job=search     learn an order, or with search.space=all a whole recipe, and confirm it (the default)
        job=train      train once: recipe=RUN or NAME, order=, weights={name:value} or weights_from=RUN
        job=evaluate   score vectors=FILE, or a saved classifier with model=RUN task.test=FILE
        job=predict    label input=FILE with model=RUN
        job=contrast   test recipes=[A,B,…] against the first, on fresh seeds
        job=features   write features.csv
        job=compare    the tables of Tsvetkov et al. 2016
        job=truncate   score the first k dimensions, by method
        job=export     write a plan's text, or rotate and shrink vectors=FILE
        job=report     join the runs under runs=FOLDER

      A classifier from labels alone: task=classification task.train=LABELS.csv
      A search over your documents:   task=retrieval task.documents=DOCUMENTS.csv
      The best vectors for a task:    corpus.path=TEXT task=sentiment task.train=LABELS.csv search.space=all

      Choose with group=name (for an experiment, +experiment=name):

      $APP_CONFIG_GROUPS
      Set with key=value; null takes a preset:

      $CONFIG
