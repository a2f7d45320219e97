import os
import signal
import subprocess
import sys
import time

import pytest

from curriculum import CurriculumError
from curriculum.runtime.cache import Cache
from curriculum.runtime.workers import ExecutorSettings, Parcel, Pool


@pytest.mark.parametrize("executor", ["local", "dask"])
def test_the_work_of_a_killed_worker_is_run_again(tmp_path, executor):
    def square(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    with Pool(2, ExecutorSettings(name=executor)) as pool:
        assert dict(pool.run(square, range(6))) == {n: n**2 for n in range(6)}
    assert (tmp_path / "died").exists()


def test_a_worker_whose_memory_grows_is_replaced_without_a_warning(recwarn):
    def grow(number):
        sys.held = [*getattr(sys, "held", []), b"x" * 350_000_000 if hasattr(sys, "held") else b""]
        time.sleep(1.1)  # loky looks once a second
        return os.getpid()

    with Pool(2) as pool:
        workers = dict(pool.run(grow, range(6)))
    assert len(workers) == 6 and len(set(workers.values())) > 2
    assert not recwarn.list


def test_work_that_always_kills_its_worker_ends_in_a_message():
    with Pool(2) as pool, pytest.raises(CurriculumError, match="keep dying"):
        list(pool.run(os._exit, [1, 1]))


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


def test_a_search_on_a_dask_cluster_equals_a_local_one(job, cluster):
    features = "features.names=[types,verb_ratio]"
    remote = job(features, "executor=dask", f"executor.address={cluster.scheduler_address}", "cache_dir=one")
    assert cluster.scheduler.n_tasks >= 1 + 4 + 3 + 2 + 3 * 2  # a shard, trials, orders, rates, confirmation
    untimed = {"seconds": 0, "trial_seconds": 0}
    assert remote | untimed == job(features, out="local") | untimed


def test_a_client_without_a_gpu_times_and_budgets_a_search_on_its_workers(job, cli, toy_arguments, cluster):
    def let_the_cpu_stand_for_a_gpu():
        from curriculum.study import estimate, trial

        estimate.own_device = trial.own_device = lambda device: "cpu"

    with cluster.get_client() as client:
        client.run(let_the_cpu_stand_for_a_gpu)
    remote = "device=cuda", "embedding.backend=torch", "executor=dask", f"executor.address={cluster.scheduler_address}"
    assert "second" in cli(*toy_arguments, *remote, "dry_run=true").out
    assert job(*remote, "search.minutes=1")["confirmation"]


def test_concurrent_runs_build_a_cache_entry_once_and_see_it_whole(tmp_path):
    def build(folder):
        (tmp_path / f"built by {os.getpid()}").touch()
        (folder / "first").touch()
        time.sleep(1)
        (folder / "second").touch()

    def look(_):
        return sorted(path.name for path in Cache(tmp_path).entry("kind", "key", build).iterdir())

    with Pool(2) as pool:
        assert [names for _, names in pool.run(look, range(2))] == [["first", "manifest.json", "second"]] * 2
    assert len(list(tmp_path.glob("built by *"))) == 1


def test_a_worker_unpickles_a_parcel_once():
    def count(parcel):
        parcel.value.append(0)
        return os.getpid(), len(parcel.value)

    with Pool(2) as pool:
        seen = [result for _, result in pool.run(count, [Parcel([])] * 6)]
    assert sum(dict(sorted(seen)).values()) == 6  # each worker's last count


SPARE_WORK = """
import pathlib, time
from tqdm import tqdm
from curriculum.runtime.workers import Pool

def work(path):
    tqdm(disable=True)
    path.touch()
    time.sleep(60)

with Pool(2) as pool:
    pool.get_ahead(work, begun := pathlib.Path("begun"))
    while not begun.exists():
        time.sleep(0.05)
"""


def test_spare_work_is_stopped_without_a_word(tmp_path):
    done = subprocess.run([sys.executable, "-c", SPARE_WORK], cwd=tmp_path, capture_output=True, text=True, timeout=50)
    assert (done.returncode, done.stderr) == (0, "")
