# python -m curriculum.run task=language_model task.train=sample.txt corpus.path=pool.txt
# Bits per byte of text like the sample. Lower is better.
name: language_model
