# python -m curriculum.run dimensions=prefix_task task=sentiment
# Any vectors, rotated so that the first dimensions hold what the task's training data needs.
name: prefix_task
