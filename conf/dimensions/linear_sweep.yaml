# python -m curriculum.run dimensions=linear_sweep
# Dimensions are frozen one after another; beta 0.95.
name: linear_sweep
