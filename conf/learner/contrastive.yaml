# python -m curriculum.run learner=contrastive
# Vectors for stems, trained so that each sentence finds the paragraph that it came from.
name: contrastive
