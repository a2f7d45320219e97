# python -m curriculum.run features=relevance
# All 21 features of Tsvetkov et al. 2016.
name: relevance
