# python -m curriculum.run job=export vectors=FILE dimensions=prefix_neighbours export.dim=50
# Plain vectors, rotated so that prefixes keep neighbours and no full-width cosine changes.
name: prefix_neighbours
