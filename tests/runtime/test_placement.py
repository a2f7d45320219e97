"""Every learner and every task on pretended GPUs, which raise where a tensor is on the wrong device."""

import copy
import re

import pytest
import torch

import curriculum
from curriculum.learners.distil import teacher as teachers
from curriculum.learners.registry import LEARNERS
from curriculum.learners.word2vec import learner as word2vec
from curriculum.runtime.workers import Pool
from curriculum.study import together
from curriculum.tasks.registry import OWN_TASK, TASKS
from tests.runtime.pretended_gpus import pretended_gpus
from tests.tasks.test_every_task import data_of  # noqa: F401
from tests.tasks.test_language_model import lines

FIRST, SECOND = torch.device("cuda:0"), torch.device("cuda:1")


@pytest.fixture
def used(monkeypatch, teacher):
    monkeypatch.setattr(word2vec, "can_run_triton", lambda: False)
    network = copy.deepcopy(teachers._network(str(teacher), "", "cpu"))  # the library's loader knows the real device
    monkeypatch.setattr(teachers, "_network", lambda name, revision, device: network.to(device))
    with pretended_gpus(monkeypatch) as used:
        yield used


@pytest.fixture
def corpus(toy):
    return curriculum.load_corpus(toy / "corpus.txt", tokenizer="whitespace", max_tokens=1500, min_count=1, workers=1)


def test_the_pretence_notices_each_kind_of_mistake(used):
    first, second = (torch.ones(2, device=device) for device in (FIRST, SECOND))
    assert (first * 2)[:1].device == FIRST and (first.cpu() + torch.ones(2)).numpy().sum() == 4
    for mistake in (lambda: first + second, lambda: first + torch.ones(2), first.numpy):
        with pytest.raises((RuntimeError, TypeError), match="cuda:0"):
            mistake()


SMALL = {
    "cbow": {"embedding": {"dim": 8, "epochs": 1, "backend": "torch", "subwords": "affixes", "positions": True}},
    "skipgram": {"embedding": {"dim": 8, "epochs": 1, "backend": "torch"}, "dimensions": "lambda_growth"},
    "contrastive": {"embedding": {"dim": 8, "epochs": 2}, "dimensions": "nested_dropout"},
    "transformer": {"embedding": {"dim": 32, "checkpoints": 2}},
}


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_keeps_to_its_gpu(name, used, corpus, toy, teacher, tmp_path):
    task = {"dev": toy / "dev.tsv"}
    if name in ("transformer", "ngram"):
        task = {"name": "language_model", "train": lines(0, 30, 0)}
    learner = {"name": name, "teacher": teacher, "prompt": f"{tmp_path.name[-3:]} "} if name == "distil" else name
    values = {"corpus": corpus, "learner": learner, "task": task, "device": "cuda:1", "workers": 1} | SMALL.get(
        name, {}
    )
    assert curriculum.run_job("train", **values).fields["dev"] is not None
    assert used == (set() if name == "ngram" else {SECOND})


@pytest.mark.parametrize(
    "name", [name for name, kind in TASKS.items() if not kind.takes_plain_text and name != OWN_TASK]
)
def test_every_task_keeps_to_its_own_gpu(name, used, corpus, data_of, tmp_path, write):  # noqa: F811
    on_gpu = TASKS[name].on_gpu
    task = {"name": name, **data_of(name)} | ({"device": "cuda:0", "epochs": 1, "model": "full"} if on_gpu else {})
    if name == "parse":  # the pretence is slow, and each word costs steps, so each chain ends at its fifth
        for split in ("train", "dev", "test"):
            write(re.sub(r"(?m)^(# text|[6-9]\t|\d\d\t).*\n", "", task[split].read_text()), split)
    values = {"learner": "cbow", "embedding": {"dim": 8, "epochs": 1, "backend": "torch"}, "device": "cuda:1"}
    curriculum.run_job("train", corpus=corpus, task=task, workers=1, out=tmp_path / "run", **values)
    assert used == ({FIRST, SECOND} if on_gpu else {SECOND})
    if on_gpu:
        used.clear()
        assert curriculum.load_model(tmp_path / "run", device="cuda:1").predict(["cata lawb"]) and used == {SECOND}


@pytest.mark.parametrize(
    ("seconds", "backend"), [({"torch": 1, "fused": 2}, "torch"), ({"torch": 2, "fused": 1}, "fused")]
)
def test_without_triton_a_timing_chooses_and_the_result_says_which(used, corpus, monkeypatch, seconds, backend):
    monkeypatch.setattr(word2vec, "_QUICKEST", {})
    monkeypatch.setattr(word2vec.Word2Vec, "estimate_seconds", lambda learner, plan: seconds[learner.settings.backend])
    values = {"corpus": corpus, "task": "none", "embedding": {"dim": 8, "epochs": 1}, "device": "cuda:1", "workers": 1}
    warnings = curriculum.run_job("train", **values).fields["warnings"]
    assert any(f"chose embedding.backend={backend}" in each for each in warnings) and bool(used) == (backend == "torch")


def test_a_round_of_trials_is_shared_among_the_gpus(used, monkeypatch):
    groups = []
    monkeypatch.setattr(together, "_shared_device", lambda work: "cuda")
    monkeypatch.setattr(together, "replace", lambda work, ahead=None, **changes: ahead or work)
    monkeypatch.setattr(Pool, "run", lambda pool, work, items: groups.append((pool.width, items)) or enumerate(items))
    with Pool(8) as pool:
        assert list(together.trained_ahead("abcde", pool)) == list("abcde")
    assert groups == [(2, [["a", "c", "e"], ["b", "d"]])]
