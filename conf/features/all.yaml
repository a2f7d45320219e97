# python -m curriculum.run features=all
# All 21 features of Tsvetkov et al. 2016.
name: all
