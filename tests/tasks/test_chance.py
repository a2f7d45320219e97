"""Whatever the data's copies, codes and folds, answers that are coin tosses score at chance."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import curriculum
from curriculum.tasks.registry import TASKS

WORDS = ["".join(letters) for letters in np.random.default_rng(0).choice(list("aeioubdfgklmnprst"), (3000, 6))]
COPIES = {
    "the same": lambda text, rng: text,
    "shouted": lambda text, rng: f"{text.upper()} !",
    "a code": lambda text, rng: f"{text} #{rng.integers(10**4, 10**5)}",
    "a town": lambda text, rng: f"{rng.choice(WORDS).title()} {text}",
    "cut short": lambda text, rng: text.rpartition(" ")[0],
}
# What a model that had read every answer would score is far past each of these.
CEILINGS = {"classification": 72, "sentiment": 72, "multilabel": 78, "ner": 62, "pos": 64, "parse": 45, "retrieval": 30}


def columns(name, text, seed):
    """The same word of the same original always has the same answer."""
    lines = []
    words = text.split()
    draws = [np.random.default_rng([seed, *word.lower().encode()]).random() + n * 1e-12 for n, word in enumerate(words)]
    for number, (word, draw) in enumerate(zip(words, draws, strict=True), 1):
        head = 0 if draw == max(draws) else 1 + draws.index(min(each for each in draws if each > draw))
        row = f"{number}\t{word}\t_\t{'NOUN' if draw < 0.5 else 'VERB'}\t_\t_\t{head}\tdep\t_\t_"
        lines.append(f"{word}\t{'B-X' if draw < 0.5 else 'B-Y'}" if name == "ner" else row)
    return "\n".join(lines) + "\n\n"


def task_of(name, rows, folder):
    if name in ("ner", "pos", "parse"):
        (folder / "train.txt").write_text("".join(columns(name, *row) for row in rows))
        return {"train": folder / "train.txt", "epochs": 2}
    if name == "retrieval":
        documents = [{"id": f"d{n}", "text": " ".join(WORDS[2000 + 9 * n : 2009 + 9 * n])} for n in range(100)]
        return {"documents": documents, "train": [(text, f"d{seed % 100}") for text, seed in rows]}
    if name == "multilabel":
        return {
            "train": [{"text": text, "labels": [f"l{n}" for n in range(4) if seed >> n & 1]} for text, seed in rows]
        }
    return {"train": [(text, "ab"[seed % 2]) for text, seed in rows]}


def test_every_task_that_learns_answers_is_here():
    assert set(CEILINGS) == {name for name, kind in TASKS.items() if kind.answerer}


@pytest.mark.parametrize("name", CEILINGS)
@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(st.sampled_from(list(COPIES)), min_size=2, max_size=3), st.sampled_from([None, 0]), st.integers(0, 99))
def test_coin_tosses_score_at_chance(name, tmp_path_factory, copies, folds, seed):
    rng = np.random.default_rng(seed)
    count = 100 if name in ("ner", "pos", "parse") else 300
    originals = [(" ".join(rng.choice(WORDS[:2000], 7)), int(rng.integers(2**30))) for _ in range(count)]
    rows = [(COPIES[copy](text, rng), answer) for text, answer in originals for copy in ["a town", *copies]]
    task = {"name": name} | task_of(name, rows, tmp_path_factory.mktemp("chance"))
    task |= {"folds": folds} if name == "classification" else {}
    small = {"embedding": {"dim": 32, "epochs": 5}, "workers": 1}
    fields = curriculum.run_job("train", task=task, corpus={"name": "task", "tokenizer": "unicode"}, **small).fields
    assert (fields["dev"] + fields["test"]) / 2 < CEILINGS[name]


@settings(max_examples=4)
@given(st.lists(st.sampled_from(list(COPIES)), min_size=2, max_size=3), st.integers(0, 99))
def test_random_text_cannot_be_predicted_from_its_copies(copies, seed):
    """A word that is drawn from 2,000 has 11 bits in its 7 bytes."""
    rng = np.random.default_rng(seed)
    originals = [" ".join(rng.choice(WORDS[:2000], 12)) for _ in range(200)]
    sample, pool = ([COPIES[copy](text, rng) for text in originals for copy in copies] for _ in range(2))
    corpus = curriculum.load_corpus(pool, tokenizer="unicode", min_count=1, workers=1)
    task = {"name": "language_model", "train": sample}
    assert (
        curriculum.run_job("train", corpus=corpus, task=task, learner="ngram", plan={"tokens": 8000}).fields["test"]
        > 1.5
    )


def test_a_users_own_score_never_judges_text_that_was_trained_on(corpus_of, write):
    texts = [" ".join(WORDS[start : start + 9]) for start in range(0, 900, 9)]
    held_out = texts[:20]

    def score(vectors):
        return [float(row.any()) for row in vectors.encode(held_out)]

    code = f"def score(vectors):\n    return vectors.encode(open({str(write(chr(10).join(held_out)))!r})).sum(axis=1)"
    for task in (score, {"custom": f"{write(code, 'own.py')}:score"}):
        result = curriculum.run_job("train", corpus=corpus_of("\n".join(texts)), task=task, embedding={"dim": 4})
        assert result.fields["plan"]["withheld"] == 20
