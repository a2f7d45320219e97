# python -m curriculum.run features=simplicity
# Nine measures of length, predictability and syntax. Needs a spaCy pipeline.
name: simplicity
