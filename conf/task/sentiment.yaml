# python -m curriculum.run task=sentiment
# Sentence classification from mean vectors, on the Stanford Sentiment Treebank.
name: sentiment
