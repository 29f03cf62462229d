import numpy as np
import pytest
from scipy import sparse

from eigenlens.data import groups, tiles
from tests.support import assert_close


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "count", "form"),
    [
        (1, 3, np.asarray),
        (10, 4, np.asarray),
        (17, 4, np.asfortranarray),
        (40, 3, lambda rows: rows.astype(np.int64)),
        (170, 3, np.asarray),
        (5, 300, np.asarray),
        (5, 4, sparse.csr_array),
    ],
)
def test_each_group_has_the_moments_of_its_rows(monkeypatch, p, count, form, weighted, tiled):
    monkeypatch.setattr(groups, "CHUNK_BYTES", 1024)
    monkeypatch.setattr(tiles, "tiles_pay", lambda: tiled)
    random, n = np.random.default_rng(p), 5000
    members = random.integers(1, count, size=n)
    near = np.round(100 * random.standard_normal((n, p))) + 50 * members[:, None]
    weights = random.integers(4, size=n).astype(float) if weighted else None
    _, parts = groups.moments_by_group(form(near + 1e9), weights, members, count)
    assert parts[0].count == 0
    for number, part in enumerate(parts[1:], 1):
        rows = near[members == number]
        own = np.ones(len(rows)) if weights is None else weights[members == number]
        mean = own @ rows / own.sum()
        assert (part.count, part.weight) == (np.count_nonzero(own), own.sum())
        assert part.weight_squares == own @ own
        assert_close((part.origin - 1e9) + part.offset, mean, 1e-11)
        assert_close(part.scatter, ((rows - mean).T * own) @ (rows - mean), 1e-11)


def test_a_wild_row_of_no_weight_costs_no_digits():
    rows, weights = np.random.default_rng(0).standard_normal((500, 4)), np.ones(500)
    rows[0], weights[0] = 1e12, 0
    _, parts = groups.moments_by_group(rows, weights, np.arange(500) % 2, 2)
    assert_close(parts[1].covariance(), np.cov(rows[1::2].T), 1e-12)
