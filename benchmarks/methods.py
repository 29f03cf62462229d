"""Clustering, cross-validation and rotation beside their peers."""

from functools import partial

import numpy as np
from scipy.cluster import hierarchy

import eigenlens as el
from benchmarks.data import factor_data
from benchmarks.measure import Case, Contest


def clustering(n, k, method):
    rows = factor_data(n, k)

    def peer():
        merges = hierarchy.linkage(rows, method)
        return merges[:, 2], hierarchy.fcluster(merges, 4, "maxclust")

    def ours():
        clusters = el.pca(rows, n_components=k, scale="none").cluster(4, method)
        return clusters.schedule["height"].to_numpy(), clusters.labels

    return Contest(ours, [peer], lambda found: abs(found[0] / peer()[0] - 1).max())


def many_rows(n, k):
    from sklearn.cluster import BisectingKMeans

    rows = factor_data(n, k)
    return Contest(
        lambda: el.pca(rows, n_components=k).cluster(4).labels,
        [lambda: hierarchy.ward(BisectingKMeans(1000, random_state=0).fit(rows).cluster_centers_)],
    )


def cross_validation(n, p, k, folds):
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.preprocessing import StandardScaler

    from eigenlens.methods.regression.folds import deal

    table = factor_data(n, p + 1)
    rows, y = table[:, :-1].copy(), table[:, -1].copy()
    dealt = np.arange(n) if folds == "loo" else deal(folds, 0, np.arange(n))

    def peer():
        squares = 0.0
        for fold in range(dealt.max() + 1):
            held = dealt == fold
            scaler, pca = StandardScaler(), PCA(k, svd_solver="full" if p > n else "auto")
            scores = pca.fit_transform(scaler.fit_transform(rows[~held]))
            line = LinearRegression().fit(scores, y[~held])
            guesses = line.predict(pca.transform(scaler.transform(rows[held])))
            squares += np.square(guesses - y[held]).sum()
        return np.sqrt(squares / n)

    return Contest(
        lambda: el.pca(rows, n_components=k).regress(y).cross_validation(folds),
        [peer],
        lambda found: abs(found[k] / peer() - 1),
    )


def rotation(p, k, method):
    from statsmodels.multivariate.factor_rotation import rotate_factors

    fit = el.pca(factor_data(2000, p), n_components=k)
    loadings = fit.variables.loadings.to_numpy()
    loadings = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    name = "quartimin" if method == "oblimin" else method
    return Contest(lambda: fit.rotate(method).loadings, [lambda: rotate_factors(loadings, name)])


CASES = [
    Case("Ward, 15,000 x 5", 10, partial(clustering, 15_000, 5, "ward")),
    Case("Ward, 2,000 x 20", None, partial(clustering, 2_000, 20, "ward")),
    Case("average linkage, 8,000 x 5", None, partial(clustering, 8_000, 5, "average")),
    Case("pre-clustering, 1,000,000 x 5", None, partial(many_rows, 1_000_000, 5)),
    Case("leave-one-out, 2,000 x 20, k=5", 10, partial(cross_validation, 2_000, 20, 5, "loo")),
    Case("leave-one-out, 60 x 400, k=10", None, partial(cross_validation, 60, 400, 10, "loo")),
    Case("ten folds, 200,000 x 50, k=10", None, partial(cross_validation, 200_000, 50, 10, 10)),
    Case("varimax, 100 x 8; the peer has one start", None, partial(rotation, 100, 8, "varimax")),
    Case("oblimin, 100 x 8; the peer has one start", None, partial(rotation, 100, 8, "oblimin")),
]
