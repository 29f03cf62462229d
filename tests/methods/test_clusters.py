"""Clusters against R and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy

import eigenlens as el
from tests.support import A, assert_close, factor_table, r_results, r_table, values

METHODS = ["single", "complete", "average", "centroid", "ward"]


def same_partition(left, right):
    return (pd.factorize(np.asarray(left))[0] == pd.factorize(np.asarray(right))[0]).all()


def blobs(sizes, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    random = np.random.default_rng(seed)
    random.shuffle(truth)
    return 30 * np.eye(4)[truth] + random.normal(size=(len(truth), 4)), truth


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["usarrests", "iris", "decathlon", "longley", "gasoline"])
def test_matches_r(name, method):
    results = r_results(name)
    fit = el.pca(r_table(name)[results["active"]], n_components=results["hclust"]["k"])
    expected = results["hclust"][method]
    for count, labels in enumerate(values(expected["cutree"]).T, 2):
        clusters = fit.cluster(count, method)
        assert same_partition(clusters.labels, labels)
    assert_close(clusters.schedule["height"], expected["heights"])


@pytest.mark.parametrize("k", [1, 2])
def test_four_rows(k):
    clusters = el.pca(A, n_components=k).cluster()
    assert clusters.labels.tolist() == [1, 2, 1, 2]
    assert "2 clusters" in clusters.summary()


def test_on_the_data_gives_scipys_schedule():
    x = factor_table(40, 6)
    schedule = el.pca(x).cluster(on="data").schedule
    assert_close(schedule, hierarchy.linkage((x - x.mean(0)) / x.std(0, ddof=1), "ward"))


@pytest.mark.parametrize("kind", ["cloud", "line", "repeats"])
def test_ward_on_many_rows_is_exact(kind):
    x = factor_table(2600, 1 if kind == "line" else 3) ** 3
    x = x[np.arange(2600) % 40] if kind == "repeats" else x
    found = el.pca(x, scale="none").cluster(on="data").schedule.to_numpy()
    expected = hierarchy.linkage(x, "ward")
    assert_close(found[:, 2], expected[:, 2], 1e-12)
    assert kind == "repeats" or (found[:, [0, 1, 3]] == expected[:, [0, 1, 3]]).all()


@pytest.mark.parametrize("method", METHODS)
def test_frequency_weights_repeat_rows(method):
    x, counts = factor_table(60, 4), np.random.default_rng(0).integers(0, 4, 60) ** 3
    fit = el.pca(x, n_components=3, weights=counts, weight_kind="frequency")
    weighted = fit.cluster(4, method)
    repeated = el.pca(x.repeat(counts, axis=0), n_components=3).cluster(4, method)
    heights = weighted.schedule["height"]
    assert_close(heights, repeated.schedule["height"].to_numpy()[-len(heights) :])
    assert weighted.labels.repeat(counts).tolist() == repeated.labels.tolist()
    assert_close(weighted.means, repeated.means.to_numpy())
    assert weighted.labels[counts == 0].tolist() == weighted.assign(x[counts == 0]).tolist()


@pytest.mark.parametrize("method", METHODS)
def test_close_rows_in_many_dimensions_keep_their_digits(method):
    x = factor_table(150, 40)
    x[100:] = x[:50] + 1e-6 * np.random.default_rng(1).normal(size=(50, 40))
    heights = el.pca(x, n_components=2, scale="none").cluster(3, method, "data").schedule["height"]
    np.testing.assert_allclose(heights, hierarchy.linkage(x, method)[:, 2], rtol=1e-8)


def test_profiles_and_assign():
    x, truth = blobs([20, 30, 10])
    frame = pd.DataFrame(x[:, :3], [f"r{row}" for row in range(60)], list("abc"))
    fit = el.pca(frame, n_components=2)
    clusters = fit.cluster()
    assert clusters.labels.tolist() == np.array([2, 1, 3])[truth].tolist()
    profiles = clusters.profiles
    assert_close(profiles[list("abc")], frame.groupby(clusters.labels).mean().to_numpy())
    assert profiles["n_rows"].tolist() == [30, 20, 10]
    assert [text[:6] for text in profiles["set_apart_by"]] == ["high b", "high a", "high c"]
    scores = fit.observations.scores[truth == 2]
    nearest = ((scores - scores.mean()) ** 2).sum(axis=1).nsmallest(3)
    assert profiles.loc[3, "typical_rows"] == nearest.index.tolist()
    assert clusters.assign({"c": 28, "b": np.nan, "a": 1}).tolist() == [3]


@pytest.mark.parametrize("method", ["ward", "single", "complete"])
def test_many_rows_are_gathered_first(method):
    x, truth = blobs([15_000, 10_000, 5_000, 3])
    x[truth == 3, 3] = 3000
    clusters = el.pca(x, n_components=3, scale="none").cluster(4, method)
    assert (clusters.labels == truth + 1).all()
    assert "first gathered into 1,000 small groups" in clusters.notes[0]
    assert clusters.schedule["size"].iloc[-1] == len(x)


@pytest.mark.parametrize("n", [90, 21_000])
def test_every_source_gives_the_same_answer(n):
    import dask.array

    x = factor_table(n, 3)
    expected = el.pca(x, n_components=2, scale="none").cluster(4)
    for data in (sparse.csr_array(x), dask.array.from_array(x, ((40, 0, 1, n - 41), 3))):
        clusters = el.pca(data, n_components=2, scale="none").cluster(4)
        assert (np.asarray(clusters.labels) == expected.labels).all()
        assert_close(clusters.means, expected.means.to_numpy())
        assert clusters.profiles["typical_rows"].equals(expected.profiles["typical_rows"])


def test_refusals():
    with pytest.raises(el.InputError, match="only 4 rows"):
        el.pca(A).cluster(5)
    with pytest.raises(el.InputError, match="method is the second argument"):
        el.pca(A).cluster("ward")
    with pytest.raises(el.InputError, match="from a matrix"):
        el.pca_from_matrix(np.cov(A.T)).cluster()
