# python -m curriculum.run task=parse
# Dependency parsing with a stack-LSTM, on the English Web Treebank.
name: parse
