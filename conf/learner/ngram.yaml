# python -m curriculum.run task=language_model learner=ngram
# Trigrams with Kneser-Ney smoothing, which score a choice of text in a tenth of a second.
name: ngram
