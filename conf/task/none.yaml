# python -m curriculum.run task=none job=train
# Train without scoring.
name: none
