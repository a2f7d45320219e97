"""`PlanSampler` under the real libraries, through the examples of the manual."""

import json
import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch

import curriculum
from examples import training_loops

LINES, EPOCHS = 16, 2


class Recorder(torch.nn.Linear):
    def __init__(self):
        super().__init__(1, 1)
        self.seen = []

    def forward(self, position):
        self.seen += position.tolist()
        return {"loss": super().forward(position[:, None].float()).mean()}


def positions_read(corpus, folder, ranks):
    """By loop, the positions that this process trained on."""
    quiet = {"enable_progress_bar": False, "enable_checkpointing": False, "logger": False, "accelerator": "cpu"}
    loops = {
        "plain": training_loops.plain,
        "trainer": partial(training_loops.with_trainer, output_dir=folder, use_cpu=True, save_strategy="no"),
        "lightning": partial(
            training_loops.with_lightning, devices=ranks, strategy="ddp" if ranks > 1 else "auto", **quiet
        ),
    }
    read = {}
    for name, loop in loops.items():
        dataset = [{"position": line} for line in range(LINES)]
        loop(model := Recorder(), dataset, partial(curriculum.PlanSampler, corpus), EPOCHS)
        read[name] = model.seen
    return read


@pytest.fixture
def corpus(corpus_of):
    return corpus_of("a b\n" * LINES, tokenizer="whitespace")


def test_each_epoch_has_its_own_pass_and_start_is_skipped_once(corpus):
    whole, sampler, read = list(curriculum.PlanSampler(corpus, epochs=3)), curriculum.PlanSampler(corpus, start=20), []
    for epoch in range(3):
        sampler.set_epoch(epoch)
        assert len(sampler) == LINES
        read += sampler
    assert read == whole[20:] and whole[:LINES] != whole[LINES : 2 * LINES]


@pytest.mark.filterwarnings("ignore")
def test_one_rank_reads_the_plan_in_every_loop(corpus, tmp_path):
    whole = list(curriculum.PlanSampler(corpus, epochs=EPOCHS))
    assert positions_read(corpus, tmp_path, 1) == dict.fromkeys(("plain", "trainer", "lightning"), whole)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks_share_each_step_of_the_plan_in_every_loop(corpus, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo", "GROUP_RANK": 0}
    shared |= {
        "WORLD_SIZE": 2,
        "LOCAL_WORLD_SIZE": 2,
        "TORCHELASTIC_RUN_ID": "test",
        "PYTHONPATH": Path(__file__).parents[2],
    }
    ranks = [
        subprocess.Popen(
            [sys.executable, __file__, tmp_path],
            env=os.environ
            | {name: str(value) for name, value in (shared | {"RANK": rank, "LOCAL_RANK": rank}).items()},
        )
        for rank in range(2)
    ]
    try:
        assert [process.wait(300) for process in ranks] == [0, 0]
    finally:
        for process in ranks:
            process.kill()
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    whole = list(curriculum.PlanSampler(corpus, epochs=EPOCHS))
    for name in ("plain", "trainer", "lightning"):
        steps = [sorted(first[name][at : at + 4] + second[name][at : at + 4]) for at in range(0, len(first[name]), 4)]
        assert steps == [sorted(whole[at : at + 8]) for at in range(0, len(whole), 8)], name


if __name__ == "__main__":
    torch.distributed.init_process_group("gloo")
    folder = Path(sys.argv[1])
    loaded = curriculum.load_corpus(folder / "corpus.txt", tokenizer="whitespace", min_count=1, workers=1)
    (folder / f"{os.environ['RANK']}.json").write_text(json.dumps(positions_read(loaded, folder, 2)))
