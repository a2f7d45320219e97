# python -m curriculum.run dimensions=plain
# Dimensions in no order.
name: plain
