# python -m curriculum.run task=language_model learner=transformer
# A small decoder, which reads the plan in its order.
name: transformer
