"""Labels unlabelled texts in rounds, the surest first, so that a classifier can learn from them too.

Shapes: N labelled texts, U unlabelled ones, D dimensions, C classes.
"""

from curriculum.tasks.classification.fitter import Array, Ids

ROUNDS = (0.3, 0.6, 0.9)


def self_labelled(known: Array, labels: Ids, unknown: Array, classes: int) -> Ids:
    """[U]: each unlabelled text's class, or -1 if it is left out. `known` and `unknown` are the texts' vectors."""
    raise NotImplementedError
