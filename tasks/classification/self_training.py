"""Labels unlabelled texts in rounds, the surest first, so that a classifier can learn from them too.

Shapes: N labelled texts, U unlabelled ones, D dimensions, C classes.
"""

import numpy as np

from curriculum.tasks.classification.fitter import Array, Ids

ROUNDS = (0.3, 0.6, 0.9)


def self_labelled(known: Array, labels: Ids, unknown: Array, classes: int) -> Ids:
    """[U]: each unlabelled text's class, or -1 if it is left out. `known` and `unknown` are the texts' vectors."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=30, class_weight="balanced", max_iter=100, warm_start=True)
    found = np.full(len(unknown), -1)
    for share in ROUNDS:
        taken = found >= 0
        p = model.fit(np.r_[known, unknown[taken]], np.r_[labels, found[taken]]).predict_proba(unknown)
        found[:] = -1
        for column, label in enumerate(model.classes_):
            members = np.flatnonzero(p.argmax(axis=1) == column)
            found[members[np.argsort(-p[members, column])[: round(share * len(members))]]] = label
    return found
