# python -m curriculum.run task=similarity
# Spearman's rho of cosines. SimLex-999 is dev and WordSim-353 is test.
name: similarity
