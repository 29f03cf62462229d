"""Reference values, small known tables and comparisons that the tests share."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
REFERENCE = ROOT / "tests" / "reference"

# Covariance eigenvalues 6 and 2/3; correlation eigenvalues 1.8 and 0.2.
A = np.array([[2.0, 1.0], [-2.0, -1.0], [1.0, 2.0], [-1.0, -2.0]])
# Covariance eigenvalues 50/11 and 50/99.
B = np.tile(A, (25, 1))


@cache
def r_results(name):
    return json.loads((REFERENCE / "r" / f"{name}.json").read_text())


def r_path(name):
    return REFERENCE / "r" / f"{name}.csv"


def r_table(name):
    return pd.read_csv(r_path(name), index_col="id")


def textbook(name):
    return json.loads((REFERENCE / "textbook" / "printed.json").read_text())[name]


def values(expected):
    """A reference matrix or list as an array."""
    return np.asarray(expected["values"] if isinstance(expected, dict) else expected, dtype=float)


def assert_close(actual, expected, tolerance=1e-9):
    """The tolerance is relative to the largest expected entry."""
    actual, expected = np.asarray(actual, dtype=float), values(expected)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(
        actual, expected, rtol=0, atol=tolerance * abs(expected).max(), equal_nan=False
    )


def signs_between(actual, expected):
    """One sign for each column, which turns the actual columns towards the expected ones."""
    return np.sign((np.asarray(actual) * values(expected)).sum(axis=0))


def factor_table(n, p, factors=3, seed=0, noise=1.0):
    """Rows with a few factors of falling strength, plus noise."""
    random = np.random.default_rng(seed)
    loadings = random.standard_normal((factors, p)) * 3 * 0.7 ** np.arange(factors)[:, None]
    return random.standard_normal((n, factors)) @ loadings + noise * random.standard_normal((n, p))
