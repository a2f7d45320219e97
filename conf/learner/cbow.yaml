# python -m curriculum.run learner=cbow
# Predicts a word from the mean of its context, as in both papers.
name: cbow
