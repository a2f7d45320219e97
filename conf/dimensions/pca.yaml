# python -m curriculum.run dimensions=pca
# Plain vectors, rotated onto their principal components.
name: pca
