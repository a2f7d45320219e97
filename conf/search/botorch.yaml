# python -m curriculum.run search=botorch
# A Gaussian process, by Ax and BoTorch.
name: botorch
