"""Choosing a language model's text, on a pool in which one topic in four is the target's."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import curriculum
from curriculum import CurriculumError
from curriculum.config.recipes import read_recipe
from curriculum.features.selection import dsir_log_weights

EXAMPLE = Path(__file__).parents[2] / "examples/language_model.py"
QUICK = {"trials": 2, "proxy_trials": 24, "confirm_seeds": 2}
TINY = {"learner": {"layers": 1, "context": 8, "batch": 16, "pieces": 512}, "embedding": {"dim": 32}}
WORDS = ["".join(letters) for letters in np.random.default_rng(0).choice(list("aeioubdfgklmnprst"), (400, 5))]


def lines(topic, count, seed):
    rng = np.random.default_rng([topic, seed])
    return [" ".join(rng.choice(WORDS[100 * topic : 100 * topic + 100], rng.integers(8, 20))) for _ in range(count)]


def records(count, seed):
    rows = (
        {"id": f"{topic}-{n}", "text": f"{text}\nend"}
        for topic in range(4)
        for n, text in enumerate(lines(topic, count, seed))
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language")
    (folder / "pool.jsonl").write_text(records(200, 1))
    (folder / "other.txt").write_text("\n".join(lines(1, 100, 2)))
    (folder / "sample.txt").write_text("\n".join(lines(0, 150, 3)))
    return folder


def run(folder, job=None, task=(), **values):
    task = {"name": "language_model", "train": folder / "sample.txt"} | dict(task)
    return curriculum.run_job(job, **{"corpus": {"path": folder / "pool.jsonl"}, "workers": 1} | values, task=task)


@pytest.fixture(scope="module")
def searched(folder):
    corpus = {"path": folder / "pool.jsonl", "add": [folder / "other.txt"]}
    return run(folder, corpus=corpus, search=QUICK, plan={"tokens": 2500}, out=folder / "run", **TINY)


def test_a_model_that_draws_each_byte_at_random_needs_eight_bits(folder):
    def learn(paragraphs, seed):
        return lambda texts: [len(text.encode()) * math.log(256) for text in texts]

    fields = run(folder, "train", {"test": ["Größe 語 😀", "  two  spaces "]}, learner=learn).fields
    assert (fields["dev"], fields["test"]) == pytest.approx((8, 8)) and not fields["higher_is_better"]
    with pytest.raises(CurriculumError, match="negative log likelihood"):
        run(folder, "train", learner=lambda paragraphs, seed: lambda texts: [-1.0] * len(texts))


def test_the_search_finds_the_topic_and_sets_it_beside_its_rivals(searched):
    fields = searched.fields
    assert fields["verdict"] == "better" and fields["gains"]["text"]["low"] > 0.1
    assert list(fields["rungs"]) == ["default", "text", "order"] and fields["test"] < fields["rungs"]["default"]
    assert {"uniform", "best_source", "best_feature", "dsir"} == set(fields["baselines"])
    assert fields["baselines"]["dsir"]["test"] < fields["baselines"]["uniform"]["test"] - 0.1
    assert fields["proxy"]["trials"] == 24 and fields["proxy"]["rank_correlation"] > 0.3
    place, _, text = fields["reading"]["ranked"][0]
    assert place == "top" and text.split()[0] in WORDS[:100] and "bits per byte" in searched.summary


def test_the_recipe_trains_the_winner_again(searched, folder):
    corpus = {"path": folder / "pool.jsonl", "add": [folder / "other.txt"]}
    assert run(folder, "train", corpus=corpus, recipe=folder / "run").fields["test"] == searched.fields["test"]
    assert (folder / "run/model.safetensors").exists()


def test_a_recipe_chooses_whole_records_from_a_larger_pool_without_the_held_out_text(searched, folder, write, tmp_path):
    sample = [json.dumps({"id": "sample", "text": text}) + "\n" for text in lines(0, 150, 3)]
    pool = write(records(600, 4) + "".join(sample), "large.jsonl")
    values = {"recipe": folder / "run", "plan": {"tokens": 8000}}
    curriculum.run_job("export", corpus={"path": pool}, out=tmp_path / "out", workers=1, **values)
    written = (tmp_path / "out/corpus.jsonl").read_text().splitlines(keepends=True)
    given = pool.read_text().splitlines(keepends=True)
    ids = [json.loads(line)["id"] for line in written]
    assert set(written) <= set(given) and np.mean([each[0] in "0s" for each in ids]) > 0.8
    assert 7900 < sum(len(json.loads(line)["text"].split()) for line in written) <= 8000 and ids.count("sample") <= 90
    assert [given[position] for position in curriculum.PlanSampler(pool, **values)] == written


def test_no_learner_or_feature_sees_dev_or_test_or_their_near_copies(folder, write):
    test = lines(0, 30, 5)
    near = [f"Quoted: {text.upper()} #12345, and more" for text in test[:15]] + [
        text.rsplit(" ", 1)[0] for text in test[15:]
    ]
    pool = write("\n".join([*near, *lines(0, 200, 6)]))
    read = []

    def learn(paragraphs, seed):
        read.extend(paragraphs.texts())
        return lambda texts: [1.0] * len(texts)

    task = {"train": [*lines(0, 50, 7), *test[:5]], "test": test}
    values = {"corpus": {"path": pool, "add": ["task"]}, "plan": {"tokens": 9000}, "weights": {"dsir": 1}}
    run(folder, "train", task, learner=learn, out=pool.parent / "run", **values)
    assert len(set(read)) > 220 and not set(read) & {*near, *test}
    target = read_recipe(pool.parent / "run/recipe.yaml", on_sample=False)["target.texts"]
    assert len(target) == 40 and not set(target) & set(test)


def test_shares_that_the_user_fixed_belong_to_the_default_step(folder):
    corpus = {"path": folder / "other.txt", "add": [folder / "pool.jsonl"]}
    values = {"corpus": corpus, "learner": "ngram", "plan": {"sources": {"other": 0.9, "pool": 0.1}}}
    fixed = run(folder, "train", **values).fields["dev"]
    found = run(folder, search=QUICK | {"confirm_seeds": 0}, **values).fields
    assert found["rungs_dev"]["default"] == fixed > found["baselines"]["uniform"]["dev"]


def test_our_dsir_weights_are_the_librarys(write, tmp_path):
    from benchmarks.language import library_weights, write_records

    texts = [text for topic in range(4) for text in lines(topic, 100, 1)]
    target = lines(0, 2000, 2) + [text for topic in range(4) for text in lines(topic, 4000, 3)]
    files = write_records(tmp_path / "pool.jsonl", texts), write_records(tmp_path / "target.jsonl", target)
    corpus = curriculum.load_corpus(files[0], tokenizer="unicode", min_count=1)
    ours = dsir_log_weights(corpus, [text.split() for text in target])
    assert np.corrcoef(ours, library_weights(*files, tmp_path / "cache"))[0, 1] > 0.7


def test_the_example_trainer_has_a_dry_run_and_checkpoints(cli, folder):
    given = f"task=language_model task.train={folder}/sample.txt corpus.path={folder}/pool.jsonl workers=1".split()
    given.append(f"learner.custom={EXAMPLE}:learn")
    assert "your own learner's time" in cli(*given, "dry_run=true").out
    cli(*given, "job=train", "plan.tokens=6000", "embedding.checkpoints=2", "out=run")
    early, late = curriculum.load_result("run").fields["learning_curves"]["this run"]["dev"]
    assert late < early < 8


OWN = """
def learn(paragraphs, seed):
    return {word for text in paragraphs.texts() for word in text.split()}

def score(known, split):
    return [word in known for word in %r[split == "test" :: 2]]
"""


def test_a_users_own_score_gets_the_proxy_too(cli, folder, write):
    code = write(OWN % WORDS[:100], "own.py")
    given = f"task=language_model task.train={folder}/sample.txt corpus.path={folder}/pool.jsonl plan.tokens=200"
    own = f"learner.custom={code}:learn task.custom={code}:score search.trials=2 search.proxy_trials=16 workers=1"
    cli(*given.split(), *own.split(), "search.confirm_seeds=2", "out=run")
    fields = curriculum.load_result("run").fields
    assert fields["higher_is_better"] and fields["gains"]["text"]["mean"] > 0.2 and fields["proxy"]["trials"] == 16


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"learner": "cbow"}, "Its learners are transformer, ngram"),
        ({"embedding": {"dim": 50}}, "give a multiple"),
        ({"dimensions": "pca"}, "takes only plain"),
        ({"task": {"train": ["one text", "One text!"]}}, "too few to split"),
        ({"task": {"train": [{"body": "a text"}]}}, r"task\.text_column"),
        ({"search": {"proxy": "cbow"}}, "must be a language model"),
    ],
)
def test_what_cannot_work_is_refused(folder, values, said):
    with pytest.raises(CurriculumError, match=said):
        run(folder, **values)
