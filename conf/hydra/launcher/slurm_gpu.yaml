# python -m curriculum.run -m hydra/launcher=slurm_gpu hydra.launcher.partition=NAME device=cuda task=ner,pos,parse
# As `slurm`, with one GPU for each job.
defaults:
  - slurm

gpus_per_node: 1
