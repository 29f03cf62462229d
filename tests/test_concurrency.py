"""Fits in several threads, progress, and interruption."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import eigenlens as el
from eigenlens.data import memory, progress
from eigenlens.threads import blas_limit
from tests.support import assert_close, factor_table


def test_concurrent_fits_agree_and_restore_the_thread_limits(monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**14)
    tables = [factor_table(4000, 12, seed=seed) for seed in range(12)]
    expected = [el.pca(rows).observations.scores for rows in tables]
    before = threadpool_info()

    def scores(number):
        return el.pca(tables[number], threads=[None, 1, 3][number % 3]).observations.scores

    with ThreadPoolExecutor(6) as pool:
        for found, alone in zip(pool.map(scores, range(12)), expected, strict=True):
            assert_close(found, alone, 1e-12)
    assert threadpool_info() == before


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_last_limit_to_close_restores_from_whichever_thread():
    first, second, before = blas_limit(1), blas_limit(1), blas_threads()
    with ThreadPoolExecutor(1) as other:
        with first:
            other.submit(second.__enter__).result()
        assert blas_threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
    assert blas_threads() == before


@pytest.mark.parametrize("limit", [blas_limit, threadpool_limits])
def test_a_fit_leaves_other_threads_free_to_set_limits(limit):
    def limited():
        with limit(1):
            return blas_threads()

    el.pca(factor_table(100, 5), threads=1)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(limited).result() == {1}


def test_a_failure_in_a_block_restores_the_thread_limits(monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**14)
    rows, before = factor_table(4000, 12), threadpool_info()
    rows[2500, 3] = np.inf
    with pytest.raises(el.InputError, match="row '2500'"):
        el.pca(rows)
    assert threadpool_info() == before


@pytest.mark.parametrize("shown", [True, None])
def test_progress_goes_to_a_terminal_or_where_it_is_asked_for(monkeypatch, capsys, shown):
    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**14)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", -1)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    el.pca(factor_table(4000, 12), progress=shown)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert ("Reading rows" in printed.err) == bool(shown)


@pytest.mark.skipif(sys.platform == "win32", reason="Sends SIGINT.")
def test_an_interrupt_leaves_no_partial_output(tmp_path):
    np.save(tmp_path / "rows.npy", np.tile(factor_table(1000, 10), (1500, 1)))
    command = ["analyze", "rows.npy", "--n-components", "10", "--scores", "scores.csv"]
    process = subprocess.Popen(
        [sys.executable, "-m", "eigenlens", *command],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not any(f.stat().st_size for f in tmp_path.glob(".*.csv")):
        time.sleep(0.005)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130
    assert [file.name for file in tmp_path.iterdir()] == ["rows.npy"]
