# python -m curriculum.run corpus=enwiki2015
# The first 30,729 articles of English Wikipedia in 2015: 65 million words.
name: enwiki2015
