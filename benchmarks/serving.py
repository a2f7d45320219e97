"""A saved classifier at work, beside model2vec on the same vectors and the teacher, each in a new process on a core."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from curriculum.jobs.engine.running import run_job
from curriculum.learners.distil.teacher import DEFAULT_TEACHER
from curriculum.report.tables import Table, Value
from curriculum.vectors.settings import ExportSettings
from curriculum.vectors.shrinking import shrunk

_TASK = {"name": "classification", "dataset": "banking77"}
_PROGRAM = """
import json, re, sys, time
texts = json.load(sys.stdin)
start = time.perf_counter()
{loading}
answer(texts[:1])
first = time.perf_counter() - start
megabytes = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1000

def seconds(batch):
    start = time.perf_counter()
    answer(batch)
    return time.perf_counter() - start

whole = min(seconds(texts) for _ in range(5))
alone = sorted(seconds([text]) for text in texts)[len(texts) // 2]
print(json.dumps([first, megabytes, 1000 * alone, round(len(texts) / whole)]))
"""
_OURS = "import curriculum; model = curriculum.load_model('{}'); answer = model."
_MODELS = {  # the folder of each, and the code that loads it
    "the teacher": ("teacher", "import sentence_transformers as st; answer = st.SentenceTransformer('{}').encode"),
    "model2vec": ("model2vec", "import model2vec; answer = model2vec.StaticModel.from_pretrained('{}').encode"),
    "encode": ("distil/model", _OURS + "vectors.encode"),
    "full, distilled": ("distil/model", _OURS + "predict"),
    "full, word2vec": ("cbow/model", _OURS + "predict"),
}


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def against_model2vec(bench: Bench) -> Iterator[Table]:
    from sentence_transformers import SentenceTransformer

    task: Any = bench.task(**_TASK)
    texts, rows = json.dumps([sentence.text for sentence in task.data.test]), list[list[Value]]()
    one_core = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as folder:
        for learner in ("cbow", "distil"):
            run = run_job(task=_TASK, learner=learner, out=Path(folder, learner), **bench.places)
        shrunk(run.vectors, ExportSettings(format="model2vec")).write(Path(folder))
        SentenceTransformer(DEFAULT_TEACHER, device="cpu").save(str(Path(folder, "teacher")))
        for name, (its_folder, loading) in _MODELS.items():
            command = [sys.executable, "-c", _PROGRAM.format(loading=loading.format(its_folder))]
            printed = subprocess.check_output(command, cwd=folder, env=one_core, input=texts, text=True)
            rows.append([name, _megabytes(Path(folder, its_folder)), *json.loads(printed)])
    header = ["", "MB on disk", "seconds to the first answer", "MB in memory", "ms for one text", "texts a second"]
    yield Table("Banking77's test texts", header, rows)
