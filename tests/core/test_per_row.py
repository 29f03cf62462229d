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


def plain_rows():
    frame = table(0).drop(columns="id")
    return frame[list("abc")], frame["a"] + 2 * frame["b"], frame["g"]


@pytest.mark.parametrize("case", ["array", "rows reset", "values reset", "concatenated"])
def test_labels_lost_on_one_side_never_pair_a_row_with_anothers_value(case):
    rows, y, g = (part.drop([3, 8]) for part in plain_rows())
    if case in ("values reset", "concatenated"):
        y, g = y.reset_index(drop=True), g.reset_index(drop=True)
    data = {
        "array": rows.to_numpy(),
        "rows reset": rows.reset_index(drop=True),
        "concatenated": rows.set_axis(np.arange(len(rows)) % 40),
    }.get(case, rows)
    fit = el.pca(data, n_components=3)
    for call in (
        lambda: fit.regress(y),
        lambda: el.pca(data, classes=g),
        lambda: el.pca(data, weights=y.abs()),
    ):
        with pytest.raises(el.InputError, match="to_numpy"):
            call()
    assert_close(fit.regress(y.to_numpy()).coefficients, [1, 2, 0])
    drawn = next(trace for trace in fit.plot.scores(color=g).data if trace.name == "x")
    assert_close(drawn.x, fit.observations.scores["PC1"][g.to_numpy() == "x"])


def test_a_shuffled_series_beside_an_array_is_matched_by_label_with_a_warning():
    rows, y, _ = plain_rows()
    fit = el.pca(rows.to_numpy(), n_components=3)
    with pytest.warns(el.DataWarning, match="y is shuffled"):
        assert_close(fit.regress(y.sort_values()).coefficients, [1, 2, 0])


def test_a_series_indexed_by_a_column_is_not_matched_to_other_labels():
    frame = table(np.arange(N) + 1).drop(columns="w").sort_values("a")
    y = frame.set_index("id").eval("a + 2 * b")
    with pytest.raises(el.InputError, match="Fit with id='id'"):
        el.pca(frame).regress(y)
    assert_close(el.pca(frame, id="id", n_components=3).regress(y).coefficients, [1, 2, 0])


def test_a_masked_value_is_missing():
    rows, y, _ = plain_rows()
    masked = np.ma.masked_equal(y.mask(y > 1, -999).to_numpy(), -999)
    with pytest.warns(el.DataWarning, match="no value"):
        assert_close(el.pca(rows, n_components=3).regress(masked).coefficients, [1, 2, 0])


def test_classes_cut_from_a_supplementary_column_leave_it_as_it_is():
    rows, y, _ = plain_rows()
    frame = rows.assign(y=y)
    fit = el.pca(frame, supplementary="y", classes=frame["y"] > 0, within=0.5, n_components=3)
    assert_close(fit.regress("y").coefficients, [1, 2, 0])
    assert fit.supplementary.categories.eta2.index.tolist() == ["y class"]


def test_weights_that_are_also_analysed_are_pointed_out():
    frame = table(np.arange(N))
    assert any("'w' is analysed too" in note for note in el.pca(frame, weights=frame["w"]).notes)
    assert not any("'w'" in note for note in el.pca(frame, weights=frame["w"], exclude="w").notes)


def test_an_unlabelled_frame_of_pair_weights_is_in_the_rows_order():
    frame = table(np.roll(np.arange(N), 7))
    pairs = np.add.outer(*[frame["w"].to_numpy()] * 2)
    z = frame[list("abc")].to_numpy() / frame[list("abc")].std().to_numpy()
    apart = z[:, None] - z
    expected = np.einsum("lq,lqi,lqj", pairs, apart, apart) / (2 * (pairs.sum() - pairs.trace()))
    by_id = pd.DataFrame(pairs, frame["id"], frame["id"]).sort_index().sort_index(axis=1)
    for given in (pd.DataFrame(pairs), by_id):
        assert_close(matrix(frame, pair_weights=given), expected)


def test_colours_may_cover_the_rows_that_were_set_aside():
    rows, _, g = plain_rows()
    plot = el.pca(rows.assign(g=g), supplementary_rows=[3, 8]).plot
    for given in (g.to_numpy(), g.to_frame()):
        pairs = zip(plot.scores(color=given).data, plot.scores(color="g").data, strict=True)
        assert all(np.array_equal(one.x, other.x) for one, other in pairs)


def test_a_mask_is_not_taken_for_labels():
    rows, y, _ = plain_rows()
    with pytest.raises(el.InputError, match="not a mask"):
        el.pca(rows, supplementary_rows=y > 0)
