"""Which device each part gets. The GPUs are pretended: only their count is faked, and nothing runs on them."""

import getpass
import os
import tempfile
import time

import loky
import pytest
import torch

from curriculum import CurriculumError, EmbeddingSettings
from curriculum.config.needs import Devices, workers_for
from curriculum.jobs.engine.running import checked_request
from curriculum.learners.word2vec import learner as word2vec
from curriculum.runtime.devices import own_device
from curriculum.runtime.workers import Pool


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    return lambda **values: checked_request({"job": "train"} | values)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"task": "ner"}, ("fused", "cpu", "cpu", True)),
        ({"task": "ner", "device": "cuda"}, ("auto", "cuda", "cuda", False)),
        ({"task": {"name": "pos", "device": "cuda:1"}}, ("fused", "cpu", "cuda:1", False)),
        ({"task": "parse", "device": "cuda"}, ("auto", "cuda", "cpu", False)),
        ({"task": "sentiment", "device": "cuda"}, ("auto", "cuda", "cpu", False)),
        ({"embedding": {"batch_size": 64}}, ("torch", "cpu", "cpu", True)),
        ({"embedding": {"batch_size": 64}, "device": "cuda"}, ("torch", "cuda", "cpu", False)),
        (
            {"embedding": {"backend": "triton"}, "device": "cuda", "task": {"name": "ner", "device": "cpu"}},
            ("triton", "cuda", "cpu", False),
        ),
    ],
)
def test_vectors_and_tasks_choose_their_devices_separately(settings, values, expected):
    request = settings(**values)
    training, devices = request.job.settings.training.resolved(1), Devices.of(request.job.settings, request.needs)
    assert (training.backend, training.device, devices.tasks, not devices.uses_gpu) == expected


def test_beside_a_teacher_the_tagger_leaves_the_gpu_alone(settings, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    for device in ("cuda", "mps"):
        request = settings(learner="distil", task="ner", device=device)
        assert Devices.of(request.job.settings, request.needs) == ("cpu", "cpu", device)
    with pytest.raises(CurriculumError, match="mps is for the teacher"):
        settings(task="ner", device="mps")


@pytest.mark.parametrize(
    ("values", "workers"),
    [
        ({"task": "ner", "device": "cuda"}, None),
        ({"task": "sentiment", "device": "cuda"}, None),
        ({"task": {"name": "ner", "device": "cuda"}}, 4),
        ({"task": {"name": "ner", "device": "cuda:1"}}, 2),
        ({"task": {"name": "ner", "device": "cuda"}, "workers": 9}, 9),
    ],
)
def test_every_core_works_unless_the_user_puts_the_task_on_a_gpu(settings, monkeypatch, values, workers):
    monkeypatch.setattr(loky, "cpu_count", lambda: 16)
    request = settings(**values)
    assert workers_for(request.job.settings) == workers


def test_a_gpu_that_is_missing_or_idle_is_named(settings, caplog):
    with pytest.raises(CurriculumError, match=r"task\.device=cuda:2: .* sees 2 CUDA"):
        settings(task={"name": "ner", "device": "cuda:2"})
    with pytest.raises(CurriculumError, match="only to task=ner"):
        settings(task={"name": "sentiment", "device": "cuda"})
    settings(device="cuda")
    assert not caplog.text
    settings(device="cuda", embedding={"backend": "fused"})
    assert "Nothing runs on device=cuda" in caplog.text


def test_a_clusters_client_needs_no_gpu(settings):
    run = settings(task="ner", device="cuda:5", executor={"name": "dask", "address": "tcp://127.0.0.1:1"})
    assert Devices.of(run.job.settings, run.needs)[:2] == ("cuda:5", "cpu")


def test_each_worker_takes_a_gpu_of_its_own_and_keeps_it(tmp_path):
    def look(number):
        torch.cuda.device_count, tempfile.tempdir = lambda: 2, str(tmp_path)
        torch.cuda.is_available = lambda: True
        getpass.getuser = None  # as under `docker run --user`, where it fails
        (tmp_path / f"worker {os.getpid()}").touch()
        while len(list(tmp_path.glob("worker *"))) < 2:
            time.sleep(0.05)
        return os.getpid(), own_device("cuda"), own_device("cuda:1")

    with Pool(2) as pool:
        seen = {result for _, result in pool.run(look, range(6))}
    assert sorted(devices for _, *devices in seen) == [["cuda:0", "cuda:1"], ["cuda:1", "cuda:1"]]


def test_on_a_gpu_auto_is_the_triton_kernel_wherever_that_applies(monkeypatch):
    monkeypatch.setattr(word2vec, "can_run_triton", lambda: True)
    plain = word2vec.Word2Vec(EmbeddingSettings(device="cuda").resolved(1))
    variants = [{}, {"learner": "skipgram"}, {"embedding.subwords": "affixes"}, {"embedding.dim": 600}]
    assert [plain.tuner.with_values(each).backend for each in variants] == ["triton", "auto", "auto", "auto"]
    monkeypatch.setattr(word2vec, "can_run_triton", lambda: False)
    assert plain.backend == "auto"


def test_a_gpu_with_a_broken_driver_is_refused(settings, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(CurriculumError, match="sees 0 CUDA"):
        settings(device="cuda")
