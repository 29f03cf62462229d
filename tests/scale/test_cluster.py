"""A real cluster of worker processes, on loopback."""

import json
import os

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import eigenlens as el
from eigenlens.cli import main
from tests.scale.kinds import parquet_folder
from tests.support import assert_close, factor_table

FRAME = pd.DataFrame(factor_table(3000, 6) + 1e6, columns=list("abcdef"))


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 50}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **settings) as running:
        yield running


def test_workers_read_the_folder_for_the_command(cluster, tmp_path, capsys, monkeypatch):
    parquet_folder(FRAME, tmp_path)
    monkeypatch.chdir(tmp_path)
    before = cluster.scheduler.n_tasks
    assert main(["analyze", "parts", "--scheduler", cluster.scheduler_address, "--json"]) == 0
    assert cluster.scheduler.n_tasks > before
    found = json.loads(capsys.readouterr().out)["eigenvalues"]
    assert_close(found, el.pca(FRAME).variance["eigenvalue"])


def test_workers_find_a_subtotal_in_a_text_file(cluster, tmp_path, in_small_parts):
    subtotal = FRAME[:1500].sum().to_frame().T
    pd.concat([FRAME[:1500], subtotal, FRAME[1500:]]).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(el.InputError, match=r"Line 1502 .* holds the totals"):
        el.pca(tmp_path / "t.csv", scheduler=cluster.scheduler_address)


def test_losing_a_worker_in_mid_fit_changes_nothing(cluster, tmp_path):
    marker = tmp_path / "ended"

    def partition(rows, fatal):
        if fatal and not marker.exists():
            marker.touch()
            os._exit(1)
        return rows

    parts = [
        dask.delayed(partition)(FRAME.iloc[start : start + 100], fatal=start == 2000)
        for start in range(0, 3000, 100)
    ]
    expected = el.pca(FRAME)
    with Client(cluster):
        fit = el.pca(dd.from_delayed(parts, meta=FRAME.iloc[:0]))
        assert marker.exists()
        assert_close(fit.variables.loadings, expected.variables.loadings)
        assert_close(fit.observations.scores.compute(), expected.observations.scores)
