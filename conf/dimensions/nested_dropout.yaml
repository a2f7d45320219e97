# python -m curriculum.run dimensions=nested_dropout
# Each example updates its first k dimensions; beta 0.9.
name: nested_dropout
