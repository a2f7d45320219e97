# python -m curriculum.run corpus=task task=sentiment
# The task's own training text, without its labels: lowercased, min_count 2.
name: task
