"""The folders of release 1, which kept no record of its files, and less than a model in `trials/`."""

from collections.abc import Mapping, Sequence

from curriculum.corpus.corpus import Corpus
from curriculum.files.runs import CONFIG_FILE, RESULT_FILE
from curriculum.runtime.cache import fingerprint
from curriculum.study.kept import KEPT_FOLDER, KeptFiles, load_arrays
from curriculum.study.store import Store
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.neural import NeuralTask
from curriculum.tasks.task import Fitted
from curriculum.vectors.model import Model
from curriculum.vectors.registry import unpacked
from curriculum.vectors.vectors import corpus_vectors


def unrecorded_files(store: Store, outputs: Sequence[str]) -> list[str]:
    """Those of a job's outputs that the study must have written itself."""
    if store.first_format != 1 or store.written():
        return []
    if (store.folder / RESULT_FILE).exists():
        return list(outputs)
    return [name for name in outputs if name == CONFIG_FILE]


def finished_without_a_result(store: Store) -> bool:
    """Whether a search has all its scores. One that was run from Python wrote no result.json."""
    identity = store.identity
    if store.first_format != 1 or identity.get("job") != "search":
        return False
    looks = len(store.test_looks())
    if looks:  # one for the winner, and one for each of three conditions on each fresh seed
        return bool(looks >= 1 + 3 * identity["search.confirm_seeds"])
    ((trials,),) = store.database.rows("SELECT count(DISTINCT label) FROM runs WHERE label GLOB 'trial *'")
    return bool(identity.get("task.test") == fingerprint([]) and trials >= identity["search.trials"])


def complete_kept_files(store: Store, corpus: Corpus, tasks: Mapping[str, Evaluator]) -> None:
    """Adds the words to each kept matrix, and the scaling of its inputs to each kept tagger or parser."""
    if store.first_format != 1:
        return
    for file in (store.folder / KEPT_FOLDER).glob("*.vectors.npz"):
        kept = KeptFiles(file.parent, file.name.partition(".")[0])
        arrays = load_arrays(file)
        if not arrays:
            continue
        vectors = unpacked(arrays) if "rules" in arrays else corpus_vectors(corpus, arrays["matrix"])
        if "rules" not in arrays:
            kept.save_model(vectors)
        for name, evaluator in tasks.items():
            fitted = load_arrays(kept.fit_file(name))
            if fitted and not any(key.endswith("centre") for key in fitted):
                _add_scaling(kept, name, evaluator, fitted, vectors)


def _add_scaling(kept: KeptFiles, name: str, evaluator: Evaluator, fitted: Fitted, vectors: Model) -> None:
    if not isinstance(evaluator.task, NeuralTask):
        return
    for prefix in evaluator.prefixes({}, vectors):
        scaling = evaluator.task.training_rows(prefix.vectors).scaling()
        fitted = fitted | {f"{prefix.k}:{key}" if prefix.k else key: array for key, array in scaling.items()}
    kept.save_fit(name, fitted)
