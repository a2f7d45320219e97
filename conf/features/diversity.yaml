# python -m curriculum.run features=diversity
# Five measures of the spread of a paragraph's types.
name: diversity
