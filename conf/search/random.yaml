# python -m curriculum.run search=random
# Uniform random weights.
name: random
