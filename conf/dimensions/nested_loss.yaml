# python -m curriculum.run learner=contrastive dimensions=nested_loss
# The contrastive loss, taken on several prefixes of the vectors (Kusupati et al. 2022).
name: nested_loss
