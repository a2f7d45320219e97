# python -m curriculum.run task=language_model features=selection
# Relevance to the task's text, DSIR's weight, length, and how common the words are.
name: selection
