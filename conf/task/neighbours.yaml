# python -m curriculum.run job=truncate vectors=FILE task=neighbours
# The share of each word's ten nearest neighbours that survive cutting. It needs no labels.
name: neighbours
