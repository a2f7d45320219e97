# python -m curriculum.run
# docs/configuration.md describes every key. The keys and their defaults come from the settings' dataclasses.
defaults:
  - keys: defaults
  - _self_
  - corpus: null
  - features: null
  - task: null
  - search: null
  - learner: null
  - dimensions: null
  - executor: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${first_given:${out},${_new_folder}}
    subdir: ${hydra.job.num}
  callbacks:
    sweep:
      _target_: curriculum.sweeping.SweepWatcher
  job:
    name: curriculum
    chdir: false
  help:
    template: |
      Learn what a model should read, and when, and test which gain is real.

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

      A language model's text:        task=language_model task.train=SAMPLE corpus.path=POOL
      A classifier from labels alone: task=classification task.train=LABELS.csv
      A search over your documents:   task=retrieval task.documents=DOCUMENTS.csv
      The best vectors for a task:    corpus.path=TEXT task=sentiment task.train=LABELS.csv search.space=all

      Choose with group=name (for an experiment, +experiment=name):

      $APP_CONFIG_GROUPS
      Set with key=value; null takes a preset:

      $CONFIG
