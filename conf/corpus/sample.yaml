# python -m curriculum.run corpus=sample
# The 106 Wikipedia articles in gensim's wheel: lowercased, min_count 3, 20 passes.
name: sample
