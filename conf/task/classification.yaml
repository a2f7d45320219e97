# python -m curriculum.run task=classification task.train=labels.csv
# Text classification with task.model=full: words, word pairs, runs of characters and the vectors.
name: classification
