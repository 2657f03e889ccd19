"""Work never takes more threads than the process was given."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from spectrail import threads
from spectrail.threads import Unlocked, map_in_threads, using_threads

#: Everything that spreads over cores, then the largest native pool plus Python's threads.
PROGRAM = """
import threading
import numpy as np, threadpoolctl
from spectrail import models, preprocess, selection
from spectrail.models.folds import Fold, Matrix
started = []
threading.setprofile(lambda *_: started.append(1))
x = np.random.default_rng(0).random((300, 1000))
y, rows, matrix = x[:, :1], np.arange(300), Matrix(x)
folds = [Fold(rows[rows % 3 != k], rows[rows % 3 == k], matrix) for k in range(3)]
preprocess.SavitzkyGolay().fit_transform(x)
selection.ForestElimination(4, 2).fit(x, y[:, 0])
models.ExtraTreesRegressor(4, n_jobs=8).fit(x, y[:, 0])
for model in (models.PLS(), models.SVR(), models.KernelRidge(), models.DenseNetRegressor(epochs=1)):
    list(model.cross_validate(folds, y, list(model.space.points)[:1]))
print(max(pool["num_threads"] for pool in threadpoolctl.threadpool_info()) + len(started))
"""


@pytest.mark.slow
def test_a_worker_that_is_given_one_thread_starts_no_other():
    settings = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    settings["OMP_NUM_THREADS"] = "1"
    assert int(subprocess.check_output([sys.executable, "-c", PROGRAM], env=settings)) == 1


def test_inside_a_pool_all_work_keeps_to_its_thread():
    def inside(_):
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        nested = set(map_in_threads(lambda _: threading.get_ident(), range(8), threads=4))
        return blas, nested == {threading.get_ident()}, threading.current_thread().name

    with using_threads(2):
        blas, kept, names = zip(*map_in_threads(inside, range(6)), strict=True)
    assert set.union(*blas) == {1}
    assert all(kept)
    assert len(set(names)) <= 2
    assert threading.current_thread().name not in names


@pytest.mark.parametrize(("patience", "given", "here"), [(9, 2, True), (0, 1, True), (0, 2, False)])
def test_long_work_that_holds_the_lock_moves_to_processes(patience, given, here):
    work = Unlocked(os.getpid, patience)
    with using_threads(given):
        processes = np.array(map_in_threads(lambda _: work(), range(4)))
    assert ((processes == os.getpid()) == here).all()
    assert len(set(processes)) <= threads._allotted_threads()


@pytest.mark.slow
def test_joblib_still_works_after_work_has_moved_to_processes():
    program = """
import joblib, os
from spectrail.threads import Unlocked, map_in_threads, using_threads
work = Unlocked(os.getpid, 0)
with using_threads(2):
    assert os.getpid() not in map_in_threads(lambda _: work(), range(2))
print(joblib.Parallel(2)(joblib.delayed(abs)(number) for number in (-1, -2)))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"[1, 2]"


def test_a_daemon_keeps_such_work_to_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    work = Unlocked(os.getpid, 0)
    with using_threads(2):
        assert set(map_in_threads(lambda _: work(), range(2))) == {os.getpid()}


def test_pools_that_overlap_leave_blas_as_they_found_it():
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def pool(entered, awaited):
        map_in_threads(lambda _: (entered.set(), awaited.wait(30)), range(2))

    with using_threads(2), ThreadPoolExecutor(2) as callers:
        before = threadpool_info()
        first = callers.submit(pool, first_in, second_in)
        first_in.wait(30)
        second = callers.submit(pool, second_in, first_out)
        first.result()
        first_out.set()
        second.result()
        assert threadpool_info() == before
