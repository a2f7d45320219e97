# python -m curriculum.run task=ner
# Named entities with a BiLSTM-CRF, on CoNLL-2003.
name: ner
