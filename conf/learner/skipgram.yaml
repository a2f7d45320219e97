# python -m curriculum.run learner=skipgram
# Predicts a word from each word of its context in turn.
name: skipgram
