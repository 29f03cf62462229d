"""What a user of other libraries would call. Those that few features need are imported late."""

import io

import numpy as np
from PIL import Image
from scipy.cluster import hierarchy
from scipy.linalg import eigh
from sklearn.cluster import BisectingKMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.growth.inputs import K


def standardised(rows, *before):
    return make_pipeline(*before, StandardScaler(), PCA(K)).fit(rows)


def of_frame(frame):
    return standardised(frame.select_dtypes("number"))


def leading(matrix):
    return eigh(matrix, subset_by_index=(len(matrix) - K, len(matrix) - 1))


def statsmodels(rows, **options):
    from statsmodels.multivariate.pca import PCA

    return PCA(rows, ncomp=K, **options)


def dask_ml(array):
    from dask_ml.decomposition import PCA

    return PCA(K).fit(array)


def rotated(method, table):
    from statsmodels.multivariate.factor_rotation import promax, rotate_factors

    if method == "promax":
        return promax(table.loadings, 4)
    return rotate_factors(table.loadings, "quartimin" if method == "oblimin" else method)


def least_squares(table):
    from statsmodels.regression.linear_model import OLS

    scores = table.pipeline.transform(table.frame)
    return OLS(table.y, np.column_stack([np.ones(table.n), scores])).fit().pvalues


def ten_folds(table):
    steps = make_pipeline(StandardScaler(), PCA(K), LinearRegression())
    return cross_val_score(steps, table.rows, table.y, cv=10)


def clusters(method, table):
    return merged(method, table.pipeline.transform(table.frame))


def merged(method, points):
    if len(points) > 20_000:
        points = BisectingKMeans(1000, random_state=0).fit(points).cluster_centers_
    return hierarchy.fcluster(hierarchy.linkage(points, method), 4, "maxclust")


def webp(image):
    Image.fromarray(image).save(io.BytesIO(), "WEBP", quality=75)
