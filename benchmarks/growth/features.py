"""Each feature by group and name: our work, and the peer's if there is one, given an input."""

from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.base import clone
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale
from tensorly.decomposition import parafac, parafac_power_iteration, tucker

import eigenlens as el
from benchmarks.files import SCRIPT
from benchmarks.growth import peers
from benchmarks.growth.inputs import K, command, photographs, python, scratch, tables, tensors
from benchmarks.image import non_local_means
from eigenlens import sklearn as adapter


def fit(data, **options):
    return el.pca(data, **{"n_components": K} | options).variance


def members(view, names):
    return lambda t: attrgetter(*names.split())(getattr(t.fit, view))


def both(work, pair="estimators"):
    """The same call on our estimator and on the peer's."""
    return [lambda t, side=side: work(getattr(t, pair)[side], t) for side in (0, 1)]


def in_batches(kind, t):
    estimator = kind(K)
    for batch in np.array_split(t.rows, 10):
        estimator.partial_fit(batch)
    return estimator.components_


def analyze(*flags):
    return lambda t: command("analyze", t.csv, "--n-components", K, *flags)


FITS = {
    "array": [lambda t: fit(t.rows), lambda t: peers.standardised(t.rows)],
    "frame with text": [lambda t: fit(t.mixed), lambda t: peers.of_frame(t.mixed)],
    "CSV": [lambda t: fit(t.csv), lambda t: peers.of_frame(pd.read_csv(t.csv))],
    "Parquet": [lambda t: fit(t.parquet), lambda t: peers.of_frame(pd.read_parquet(t.parquet))],
    "sparse": [lambda t: fit(t.thin, scale="none"), lambda t: PCA(K).fit(t.thin)],
    "Dask": [lambda t: fit(t.chunked, scale="none"), lambda t: peers.dask_ml(t.chunked)],
    "matrix": [
        lambda t: el.pca_from_matrix(t.matrix, t.n, n_components=K).variance,
        lambda t: peers.leading(t.matrix),
    ],
    "covariance": [lambda t: fit(t.rows, scale="none"), lambda t: PCA(K).fit(t.rows)],
    "pareto": [lambda t: fit(t.rows, scale="pareto")],
    "no centring": [
        lambda t: fit(t.rows, scale="none", center=False),
        lambda t: TruncatedSVD(K).fit(t.rows),
    ],
    "choosing the count": [lambda t: el.pca(t.rows).n_components],
    "the same, covariance": [lambda t: el.pca(t.rows, scale="none").n_components],
    "supplementary rows": [lambda t: fit(t.mixed, supplementary_rows=["row3", "row7"])],
    "weights": [lambda t: fit(t.rows, weights=t.y)],
    "classes": [lambda t: fit(t.mixed, classes="kind")],
    "inverse distances": [lambda t: fit(t.rows, pair_weights="inverse-distance")],
    "sparse pair weights": [lambda t: fit(t.rows, pair_weights=t.neighbours)],
    "gaps, em": [lambda t: fit(t.gappy), lambda t: peers.statsmodels(t.gappy, missing="fill-em")],
    "gaps, mean": [
        lambda t: fit(t.gappy, missing="mean"),
        lambda t: peers.standardised(t.gappy, SimpleImputer()),
    ],
    "gaps, pairwise": [
        lambda t: fit(t.gappy, missing="pairwise"),
        lambda t: peers.leading(pd.DataFrame(t.gappy).corr()),
    ],
    "gaps, nipals": [lambda t: fit(t.gappy, missing="nipals")],
    "gaps, drop": [lambda t: fit(np.vstack([t.gappy, t.rows[:20]]), missing="drop")],
}

MEMBERS = {
    "retention, with the fit": [lambda t: t.refit().retention],
    "variables": [members("variables", "statistics loadings correlations cos2 contributions")],
    "matrices, with the fit": [lambda t: t.refit().variables.residual_matrix],
    "scores": [members("observations", "scores"), lambda t: t.pipeline.transform(t.frame)],
    "cos2": [members("observations", "cos2"), lambda t: t.prince.row_cosine_similarities(t.frame)],
    "distances": [members("observations", "contributions squared_distances t2 q")],
    "residuals, completed": [members("observations", "residuals completed")],
    "supplementary": [members("supplementary", "variables.correlations categories.v_tests")],
    "adequacy, with the fit": [lambda t: t.refit().adequacy.kmo if t.p < t.n else t.refit()],
    "equations, rename": [lambda t: t.fit.rename({"PC1": "size"}).equations()],
    "project": [lambda t: t.fit.project(t.frame).scores, lambda t: t.pipeline.transform(t.frame)],
    "project one row": [
        lambda t: t.fit.project(t.frame[:1]).scores,
        lambda t: t.pipeline.transform(t.frame[:1]),
    ],
    "project gaps": [lambda t: t.fit.project(t.gappy).scores],
    "reconstruct": [
        lambda t: t.fit.reconstruct(t.scores),
        lambda t: t.pipeline.inverse_transform(t.scores),
    ],
    "summary": [lambda t: t.fit.summary()],
    "biplot": [lambda t: t.fit.plot.biplot(color="kind")],
    "other plots": [
        lambda t: [
            plot()
            for plot in members("plot", "scree circle space loadings contributions matrix diagram")(
                t
            )
        ]
    ],
    "report": [lambda t: t.fit.report(scratch("report.html"))],
    "export JSON": [lambda t: t.fit.export(scratch("tables.json"))],
    "export CSV": [lambda t: t.fit.export(scratch("tables"))],
    "export workbook": [lambda t: t.fit.export(scratch("tables.xlsx"))],
    "save": [lambda t: t.fit.save(scratch("model"))],
    "load": [lambda t: el.load(t.model)],
}

METHODS = {
    **{
        name: [lambda t, name=name: t.fit.rotate(name).loadings, partial(peers.rotated, name)]
        for name in ("varimax", "quartimax", "promax", "oblimin")
    },
    "rotated scores": [lambda t: t.fit.rotate().scores],
    "regress": [lambda t: t.fit.regress("y").table, peers.least_squares],
    "ten folds": [lambda t: t.fit.regress("y").cross_validation(), peers.ten_folds],
    "leave-one-out": [lambda t: t.fit.regress("y").cross_validation("loo")],
    "regress, choosing the count": [lambda t: t.fit.regress("y", "cv").table],
    "compare": [lambda t: t.fit.regress("y").compare()],
    "predict": [lambda t: t.regression.predict(t.frame)],
    **{
        f"{name} linkage": [
            lambda t, name=name: t.fit.cluster(4, name).labels,
            partial(peers.clusters, name),
        ]
        for name in ("ward", "single", "complete", "average", "centroid")
    },
    "clusters on the data": [
        lambda t: t.fit.cluster(4, on="data").labels,
        lambda t: peers.merged("ward", scale(t.rows)),
    ],
    "assign": [lambda t: t.clusters.assign(t.frame)],
    "dendrogram": [lambda t: t.fit.plot.dendrogram(t.clusters)],
    "influence": [lambda t: t.fit.influence()],
    "sensitivity": [lambda t: t.fit.sensitivity().angles],
    "bootstrap": [lambda t: t.fit.bootstrap().loadings_low],
    "20 bootstrap draws with gaps": [lambda t: t.gappy_fit.bootstrap(20).loadings_low],
    "monitor": [lambda t: t.fit.monitor().table],
    "monitor new rows": [lambda t: t.fit.monitor(t.frame).q_by_variable],
}

ADAPTER = {
    "fit": both(lambda pca, t: clone(pca).fit(t.rows)),
    "fit_transform": both(lambda pca, t: clone(pca).fit_transform(t.rows)),
    "fit_transform of a frame": both(lambda pca, t: clone(pca).fit_transform(t.frame)),
    "transform": both(lambda pca, t: pca.transform(t.rows)),
    "inverse_transform": both(lambda pca, t: pca.inverse_transform(t.scores)),
    "score_samples": both(lambda pca, t: pca.score_samples(t.rows)),
    "get_precision": both(lambda pca, _: pca.get_precision()),
    "partial_fit": [partial(in_batches, adapter.PCA), partial(in_batches, IncrementalPCA)],
    "PCRegressor.fit": both(lambda line, t: clone(line).fit(t.rows, t.y), "regressors"),
    "PCRegressor.predict": both(lambda line, t: line.predict(t.rows), "regressors"),
}

COMMANDS = {
    "analyze --json": [analyze("--json"), lambda t: python("-c", SCRIPT, t.csv)],
    "analyze": [analyze()],
    "--report": [analyze("--report", scratch("report.html"))],
    "--out": [analyze("--out", scratch("tables"))],
    "--scores, --save": [analyze("--scores", scratch("scores.csv"), "--save", scratch("model"))],
    "--rotate, --regress": [analyze("--rotate", "varimax", "--regress", "y")],
    "--cluster": [analyze("--cluster", "ward")],
    "--sensitivity, --monitor": [analyze("--sensitivity", "--monitor")],
    "apply": [lambda t: command("apply", t.model, t.csv, "--scores", scratch("scores.csv"))],
}

TENSORS = {
    "cp": [lambda t: el.tensor_pca(t.array, K), lambda t: parafac(t.array, K)],
    "tucker": [lambda t: el.tensor_pca(t.array, K, "tucker"), lambda t: tucker(t.array, [K] * 3)],
    "greedy": [
        lambda t: el.tensor_pca(t.array, K, "greedy"),
        lambda t: parafac_power_iteration(t.array, K),
    ],
    "gaps": [
        lambda t: el.tensor_pca(t.gappy, K),
        lambda t: parafac(np.nan_to_num(t.gappy), K, mask=np.isfinite(t.gappy)),
    ],
    "project": [lambda t: t.fit.project(t.array)],
    "reconstruct": [lambda t: t.fit.reconstruct()],
    "command": [
        lambda t: command("tensor", t.npy, "--n-components", K, "--report", scratch("report.html"))
    ],
}

IMAGES = {
    "compress": [lambda t: el.image.compress(t.colour, t.psnr), lambda t: peers.webp(t.colour)],
    "compress grey": [
        lambda t: el.image.compress(t.grey, t.grey_psnr),
        lambda t: peers.webp(t.grey),
    ],
    "decompress": [
        lambda t: el.image.decompress(t.compressed),
        lambda t: Image.open(t.webp).load(),
    ],
    "denoise": [lambda t: el.image.denoise(t.noisy), lambda t: non_local_means(t.noisy)],
    "denoise grey": [
        lambda t: el.image.denoise(t.noisy[..., 1]),
        lambda t: non_local_means(t.noisy[..., 1]),
    ],
    "compress command": [lambda t: command("image", "compress", t.png, scratch("copy.eig"))],
    "decompress command": [lambda t: command("image", "decompress", t.eig, scratch("copy.png"))],
}

GROUPS = {
    "pca": (tables, FITS),
    "Fit": (tables, MEMBERS),
    "method": (tables, METHODS),
    "adapter": (tables, ADAPTER),
    "command": (tables, COMMANDS),
    "tensor": (tensors, TENSORS),
    "image": (photographs, IMAGES),
}
