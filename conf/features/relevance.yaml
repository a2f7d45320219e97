# python -m curriculum.run features=relevance
# How like the task's training text a paragraph is.
name: relevance
