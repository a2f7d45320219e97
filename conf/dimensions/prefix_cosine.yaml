# python -m curriculum.run dimensions=prefix_cosine
# Plain vectors, rotated so that each prefix keeps each word's nearest neighbours.
name: prefix_cosine
