# python -m curriculum.run dimensions=lambda_growth
# An L1 penalty grows with the dimension; beta 0.9, gamma 0.01.
name: lambda_growth
