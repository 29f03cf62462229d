"""Values given beside the table reach the rows that they belong to."""

import threading

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import eigenlens as el
from eigenlens.sklearn import PCA
from tests.support import assert_close, factor_table

N = 60


def table(ids, index=None):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(factor_table(N, 3), index, list("abc"))
    return frame.assign(id=ids, g=random.choice(list("xyz"), N), w=random.random(N))


def matrix(frame, **options):
    return el.pca(frame, id="id", columns=list("abc"), **options).variables.matrix


@pytest.mark.parametrize("index", [None, np.arange(N)[::-1] + 1, np.arange(N) // 2])
@pytest.mark.parametrize("ids", [np.arange(N) + 1, np.roll(np.arange(N), 7)])
def test_a_frames_own_column_belongs_to_its_rows_whatever_their_labels(ids, index):
    frame = table(ids, index)
    shuffled = frame.sample(frac=1, random_state=0)
    givens = [frame, shuffled.set_index("id"), *([shuffled] if frame.index.is_unique else [])]
    fit = el.pca(frame, id="id", columns=list("abc"), n_components=3)
    for given in givens:
        assert_close(matrix(frame, weights=given["w"]), matrix(frame, weights="w"))
        assert_close(matrix(frame, weights=given[["w"]]), matrix(frame, weights="w"))
        assert_close(matrix(frame, classes=given["g"]), matrix(frame, classes="g"))
        assert_close(fit.regress(given["a"] + 2 * given["b"]).coefficients, [1, 2, 0])


def test_a_column_read_from_the_same_file_belongs_to_its_rows(tmp_path):
    frame = table(np.arange(N) + 1).drop(columns="w")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    fit = el.pca(tmp_path / "rows.csv", n_components=3)
    y = frame["a"] - frame["c"]
    assert_close(fit.regress(y).coefficients, [1, 0, -1])
    with pytest.warns(el.DataWarning):
        assert_close(fit.regress(y.drop(5)).coefficients, [1, 0, -1])
    with pytest.raises(el.InputError, match="fits both"):
        fit.regress(y.drop(0))


def test_colours_follow_the_frames_own_column():
    frame = table(np.roll(np.arange(N), 7))
    plot = el.pca(frame, exclude="w").plot
    assert plot.scores(color=frame["g"]).to_json() == plot.scores(color="g").to_json()


def test_a_gap_in_a_list_of_classes_is_no_class():
    frame = table(np.arange(N))
    classes = frame["g"].mask(frame["id"] < 10)
    with pytest.warns(el.DataWarning, match="10 rows with no"):
        assert_close(matrix(frame, classes=classes.tolist()), matrix(frame, classes=classes))


def test_one_thread_means_one_for_new_rows_and_estimators_too(monkeypatch):
    rows = np.random.default_rng(0).standard_normal((100_000, 50))
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("A thread was started."))
    assert len(el.pca(rows, n_components=2, threads=1).project(rows).scores) == len(rows)
    with threadpool_limits(1):
        assert len(PCA(2).fit_transform(rows)) == len(rows)
