# python -m curriculum.run dimensions=chi2_sweep
# A chi-squared peak of the rate moves along the dimensions.
name: chi2_sweep
