# python -m curriculum.run corpus=text8
# Matt Mahoney's text8: 17 million words on one line.
name: text8
