# python -m curriculum.run dimensions=alpha_decay
# The rate falls with the dimension; beta 0.95.
name: alpha_decay
