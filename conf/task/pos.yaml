# python -m curriculum.run task=pos
# Part-of-speech tagging with a BiLSTM-CRF, on the English Web Treebank.
name: pos
