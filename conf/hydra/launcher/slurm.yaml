# python -m curriculum.run -m hydra/launcher=slurm hydra.launcher.partition=NAME seed=0,1,2
# One Slurm job for each run of a sweep. A job that is requeued at its time limit resumes its study.
defaults:
  - submitit_slurm

cpus_per_task: 4
mem_gb: 16
timeout_min: 240
max_num_timeout: 10
