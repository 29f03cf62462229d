"""How far gross outliers turn the first component: `python -m benchmarks.outliers`."""

import warnings
from collections.abc import Iterator

import numpy as np
import sklearn.datasets
import statsmodels.datasets

import eigenlens as el

STATSMODELS = "anes96 ccard danish_data elnino fair fertility grunfeld heart interest_inflation"
STATSMODELS += " macrodata modechoice randhie star98 statecrime"
SKLEARN = "breast_cancer diabetes digits iris wine"
DRAWS = 9


def tables() -> Iterator[tuple[str, np.ndarray]]:
    """Those of the two libraries' bundled tables that have 50 rows and three variables."""
    random = np.random.default_rng(0)
    for n, p in (500, 5), (2000, 20):
        factor = random.normal(size=(n, 1)) * random.uniform(0.5, 1.2, p)
        yield f"normal {n} x {p}", factor + random.normal(size=(n, p))
    for name in STATSMODELS.split():
        frame = getattr(statsmodels.datasets, name).load_pandas().data.select_dtypes("number")
        yield name, frame.dropna(axis=1, thresh=int(0.8 * len(frame))).dropna().to_numpy(float)
    for name in SKLEARN.split():
        yield name, getattr(sklearn.datasets, f"load_{name}")().data


def spoilt(table: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With 2% of the rows moved by up to 1,000 deviations, each in a direction of its own."""
    rows = random.choice(len(table), len(table) // 50, replace=False)
    shifts = random.normal(size=table[rows].shape)
    shifts *= (random.uniform(0, 1000, len(rows)) / np.linalg.norm(shifts, axis=1))[:, None]
    moved = table.copy()
    moved[rows] += shifts * table.std(axis=0)
    return moved


def median_angle(clean: np.ndarray, others: list[np.ndarray], **options: str) -> float:
    def first_axis(table: np.ndarray, **options: str) -> np.ndarray:
        return el.pca(table, n_components=1, **options).variables.eigenvectors["PC1"].to_numpy()

    axis = first_axis(clean)
    cosines = [abs(axis @ first_axis(table, **options)) for table in others]
    return float(np.degrees(np.arccos(min(np.median(cosines), 1))))


def main() -> None:
    warnings.simplefilter("ignore", el.DataWarning)
    print("Degrees from the clean table's PC1, and the ratio of its first two eigenvalues")
    print(f"{'':20}{'inverse-square':>16}{'ordinary':>10}{'λ1/λ2':>8}")
    for name, table in tables():
        table = table[:, table.std(axis=0) > 0]
        random = np.random.default_rng(1)
        moved = [spoilt(table, random) for _ in range(DRAWS)]
        robust = median_angle(table, moved, pair_weights="inverse-square")
        second, first = np.linalg.eigvalsh(np.corrcoef(table.T))[-2:]
        print(f"{name:20}{robust:16.1f}{median_angle(table, moved):10.1f}{first / second:8.2f}")


if __name__ == "__main__":
    main()
