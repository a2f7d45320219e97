# python -m curriculum.run dimensions=prefix_cosine
# Plain vectors, rotated so that each prefix keeps their cosines.
name: prefix_cosine
