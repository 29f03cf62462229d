"""The three sizes of each kind of input. Their parts are made when first asked for."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn import decomposition
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eigenlens as el
from benchmarks.files import FOLDER
from benchmarks.image import photograph, through_pillow
from benchmarks.tensor import planted
from eigenlens import sklearn as adapter

K = 4


def scratch(name):
    FOLDER.mkdir(exist_ok=True)
    return FOLDER / name


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)


def command(*arguments):
    python("-m", "eigenlens", *arguments)


def saved(name, save):
    save(scratch(name))
    return scratch(name)


def with_gaps(values):
    return np.where(np.random.default_rng(1).random(values.shape) < 0.04, np.nan, values)


@dataclass
class Table:
    """Six factors and skewed noise, in unequal units."""

    n: int
    p: int

    @cached_property
    def rows(self):
        random = np.random.default_rng(0)
        loadings = random.normal(size=(6, self.p)) * (random.random((6, self.p)) < 0.5)
        rows = random.normal(size=(self.n, 6)) * 0.85 ** np.arange(6) @ loadings
        rows += random.gamma(4, 0.4, rows.shape)
        return ((rows + 20) * random.lognormal(0, 0.5, self.p)).round(4)

    @cached_property
    def frame(self):
        return pd.DataFrame(self.rows).add_prefix("v")

    @cached_property
    def mixed(self):
        """With labels, a category and a response."""
        kinds = np.array(list("abcde"))[np.arange(self.n) % 5]
        return self.frame.assign(kind=kinds, y=self.y).rename("row{}".format).rename_axis("name")

    @cached_property
    def y(self):
        return self.rows[:, :3].sum(axis=1) + np.random.default_rng(2).normal(size=self.n)

    @cached_property
    def gappy(self):
        return with_gaps(self.rows)

    @cached_property
    def thin(self):
        return sparse.csr_array(self.rows * (self.rows > np.quantile(self.rows, 0.9, axis=0)))

    @cached_property
    def chunked(self):
        import dask.array

        return dask.array.from_array(self.rows, chunks=(-(-self.n // 4), -1), name=False)

    @cached_property
    def neighbours(self):
        return sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(self.n, self.n))

    @cached_property
    def matrix(self):
        return np.corrcoef(self.rows.T)

    @cached_property
    def csv(self):
        from pyarrow import csv, table

        return saved(
            f"{self}.csv", lambda path: csv.write_csv(table(self.mixed.reset_index()), path)
        )

    @cached_property
    def parquet(self):
        return saved(f"{self}.parquet", self.mixed.to_parquet)

    @cached_property
    def model(self):
        return saved(f"{self}.model", self.fit.save)

    @cached_property
    def _fit(self):
        return el.pca(self.mixed, n_components=K, supplementary=["kind", "y"])

    @property
    def fit(self):
        """A new object, which has none of its tables yet. It shares the matrix and the rules."""
        return self._fit.keep(K)

    @cached_property
    def gappy_fit(self):
        return el.pca(self.gappy, n_components=K)

    def refit(self):
        return el.pca(self.rows, n_components=K)

    @cached_property
    def scores(self):
        return self.fit.observations.scores.to_numpy()

    @cached_property
    def loadings(self):
        """With Kaiser's normalisation."""
        loadings = self.fit.variables.loadings.to_numpy()
        return loadings / np.linalg.norm(loadings, axis=1, keepdims=True)

    @cached_property
    def regression(self):
        return self.fit.regress("y")

    @cached_property
    def clusters(self):
        return self.fit.cluster(4)

    @cached_property
    def prince(self):
        import prince

        return prince.PCA(n_components=K).fit(self.frame)

    @cached_property
    def pipeline(self):
        return make_pipeline(StandardScaler(), decomposition.PCA(K)).fit(self.frame)

    @cached_property
    def estimators(self):
        """Ours and the peer's."""
        return [module.PCA(K).fit(self.rows) for module in (adapter, decomposition)]

    @cached_property
    def regressors(self):
        peer = make_pipeline(decomposition.PCA(K), LinearRegression())
        return [each.fit(self.rows, self.y) for each in (adapter.PCRegressor(K), peer)]


@dataclass
class Tensor:
    shape: tuple[int, ...]

    @cached_property
    def array(self):
        return planted(self.shape, K, 0.5)

    @cached_property
    def gappy(self):
        return with_gaps(self.array)

    @cached_property
    def npy(self):
        return saved(f"{self}.npy", lambda path: np.save(path, self.array))

    @cached_property
    def fit(self):
        return el.tensor_pca(self.array, K)


@dataclass
class Photograph:
    height: int
    width: int

    @cached_property
    def colour(self):
        whole = np.tile(photograph("immunohistochemistry")[:509, :503], (3, 4, 1))
        return whole[: self.height, : self.width].copy()

    @cached_property
    def grey(self):
        return self.colour[..., 1].copy()

    @cached_property
    def noisy(self):
        return self.colour + np.random.default_rng(0).normal(0, 15, self.colour.shape)

    @cached_property
    def psnr(self):
        """What WebP reaches."""
        return through_pillow(self.colour, "WEBP")[1]

    @cached_property
    def grey_psnr(self):
        return through_pillow(self.grey, "WEBP")[1]

    @cached_property
    def compressed(self):
        return el.image.compress(self.colour, self.psnr)

    @cached_property
    def eig(self):
        return saved(f"{self}.eig", lambda path: path.write_bytes(self.compressed))

    @cached_property
    def png(self):
        return saved(f"{self}.png", Image.fromarray(self.colour).save)

    @cached_property
    def webp(self):
        return saved(f"{self}.webp", partial(Image.fromarray(self.colour).save, quality=75))


@cache
def tables(wide=False):
    if wide:
        return [Table(40, 60), Table(700, 230), Table(700, 2300)]
    return [Table(130, 9), Table(7000, 27), Table(70_000, 27)]


@cache
def tensors():
    return [Tensor((17, 11, 9)), Tensor((70, 45, 33)), Tensor((700, 45, 33))]


@cache
def photographs():
    return [Photograph(60, 90), Photograph(270, 370), Photograph(850, 1175)]
