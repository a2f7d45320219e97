# python -m curriculum.run learner=distil
# Vectors for word pieces, fitted so that a text's mean matches a transformer's vector for it.
name: distil
