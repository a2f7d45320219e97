# python -m curriculum.run task=multilabel task.train=tags.csv
# Any number of labels for each text, scored by micro-F1.
name: multilabel
