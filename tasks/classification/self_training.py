"""Labels unlabelled texts in rounds, the surest first, so that a classifier can learn from them too.

Shapes: N labelled texts, U unlabelled ones, D dimensions. The constants were chosen on the dev part of Banking77.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import sparse

from curriculum.tasks.classification.blocks import Array, Ids
from curriculum.vectors.lookup import unit_rows

ROUNDS = (0.3, 0.6, 0.9)  # the share of each class that a round takes
_INVERSE_PENALTY = 100
_ITERATIONS = 30
_NEIGHBOURS = 10
_SMOOTHING = 0.8  # the neighbours' share of a text's vector
_MOST_CANDIDATES = 20_000  # for being a neighbour
_AT_A_TIME = 1000


def self_labelled(known: Array, labels: Ids, unknown: Array, priority: Callable[[Array], Array] = np.asarray) -> Ids:
    """[U]: each unlabelled text's class, or -1 if it is left out. `known` and `unknown` are the texts' vectors.

    A round takes the same share of the texts that it puts in each class, so it assumes nothing about their sizes.
    Within a class, it takes those of the highest `priority`, which is a function of their probabilities.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    rows = _smoothed(np.concatenate([known, unknown], dtype=np.float32))
    model = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=_ITERATIONS, warm_start=True)
    found = np.full(len(unknown), -1)
    for share in ROUNDS:
        targets = np.concatenate([labels, found])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # each round goes on from the last
            model.fit(rows[targets >= 0], targets[targets >= 0])
        probabilities = model.predict_proba(rows[len(known) :])
        guesses = np.where(unknown.any(axis=1), model.classes_[probabilities.argmax(axis=1)], -1)
        order = np.argsort(-priority(probabilities.max(axis=1)), kind="stable")
        found[:] = -1
        for label in model.classes_:
            members = order[guesses[order] == label]
            found[members[: round(share * len(members))]] = label
    return found


def _smoothed(rows: Array) -> Array:
    """Each vector drawn towards its neighbours', so that a cluster of texts tends to get one label."""
    rows = unit_rows(rows - rows.mean(axis=0))
    candidates = np.arange(0, len(rows), len(rows) // _MOST_CANDIDATES + 1)
    count = min(_NEIGHBOURS + 1, len(candidates))
    blocks = (rows[start : start + _AT_A_TIME] @ rows[candidates].T for start in range(0, len(rows), _AT_A_TIME))
    nearest = np.concatenate([candidates[np.argpartition(block, -count)[:, -count:]] for block in blocks])
    entries = np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(0, nearest.size + 1, count)
    links = sparse.csr_array(entries, (len(rows), len(rows)))
    links = links + links.T
    return unit_rows((1 - _SMOOTHING) * rows + _SMOOTHING * (links @ rows) / links.sum(axis=1)[:, None])
