# python -m curriculum.run search=tpe
# The tree-structured Parzen estimator, as in the paper, by Optuna.
name: tpe
