"""Sources crossed with options and members. Each cell equals the frame's, or gives its reason.

docs/limits.md lists the refusals that are expected here.
"""

import pickle
import zlib
from functools import cache

import dask
import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.data.files import limits
from tests.scale.kinds import KINDS
from tests.scale.members import MEMBERS, outcome
from tests.support import assert_close, factor_table

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")

ROWS = np.arange(40)
COMPLETE = pd.DataFrame(factor_table(40, 7) + 20, columns=[f"x{j + 1}" for j in range(7)])
GAPPED = COMPLETE.mask((np.random.default_rng(0).random((40, 7)) < 0.08) & (np.arange(7) < 6))

OPTIONS = {
    "plain": {},
    "pareto": {"scale": "pareto", "ddof": 0},
    "uncentred": {"center": False, "scale": "none"},
    "known": {"center": [20] * 6, "scale": [1, 2, 3, 1, 2, 3]},
    "relative": {"weights": ROWS % 4, "scale": "none"},
    "frequency": {"weights": ROWS % 4, "weight_kind": "frequency"},
    "held out": {"supplementary_rows": [1, 39]},
    "classes": {"classes": ROWS % 3},
    "inverse": {"pair_weights": "inverse-square"},
    **{method: {"missing": method} for method in ("em", "nipals", "pairwise", "drop", "mean")},
    "weighted gaps": {"missing": "em", "weights": ROWS % 4, "supplementary_rows": [2]},
}
REFUSED = {
    "uncentred": {"monitor()", "monitor(new)"},
    "classes": {"bootstrap", "monitor()", "monitor(new)"},
    "inverse": {"bootstrap", "monitor()", "monitor(new)"},
    "nipals": {"plot.space"},
}
NEED_ROWS = {
    *("observations", "supplementary", "regress", "cross_validation", "cluster", "influence"),
    *("sensitivity", "bootstrap", "monitor()", "plot.scores", "plot.space"),
}
NEED_THE_MATRIX = {"adequacy", "matrix", "plot.matrix"}


def table_for(option):
    return GAPPED if "missing" in OPTIONS[option] else COMPLETE


def fit_of(data, option):
    options = {"scale": "standard", "supplementary": "x7", "n_components": 2} | OPTIONS[option]
    return el.pca(data, **options)


@cache
def frame_fit(option):
    return fit_of(table_for(option), option)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frame")
    return cache(
        lambda option, member: outcome(member, frame_fit(option), table_for(option), folder)
    )


def assert_same(found, wanted, member):
    assert isinstance(found, str) == isinstance(wanted, str), (member, found)
    if not isinstance(found, str):
        for part, wanted_part in zip(found, wanted, strict=True):
            assert_close(part, wanted_part, 1e-6)


@pytest.mark.parametrize("option", OPTIONS)
def test_every_member_of_a_frame(option, expected):
    outcomes = {member: expected(option, member) for member in MEMBERS}
    refused = {member for member, found in outcomes.items() if isinstance(found, str)}
    assert refused == REFUSED.get(option, set())
    for member in MEMBERS.keys() - refused:
        assert all(np.isfinite(part).all() for part in outcomes[member]), member


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("kind", ["array", "csr", "parquet folder", "dask array"])
def test_other_sources_agree(kind, option, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 0)
    data = KINDS[kind](table_for(option), tmp_path)
    if kind == "csr" and "missing" in OPTIONS[option]:
        with pytest.raises(el.InputError, match="Sparse input cannot have gaps"):
            fit_of(data, option)
        return
    random = np.random.default_rng(zlib.crc32(f"{kind} {option}".encode()))
    members = MEMBERS if option == "plain" else ["observations", *random.choice([*MEMBERS], 3)]
    with dask.config.set(scheduler="sync"):
        fit = fit_of(data, option)
        for member in members:
            assert_same(outcome(member, fit, data, tmp_path), expected(option, member), member)


@pytest.mark.parametrize("option", OPTIONS)
def test_a_fit_can_be_pickled_after_use(option, expected, tmp_path):
    frame_fit(option).summary()
    copy = pickle.loads(pickle.dumps(frame_fit(option)))
    found = outcome("observations", copy, None, tmp_path)
    assert_same(found, expected(option, "observations"), "observations")


@pytest.mark.parametrize("option", OPTIONS)
def test_a_loaded_model_agrees_or_points_to_project(option, expected, tmp_path):
    frame_fit(option).save(tmp_path / "saved")
    fit = el.load(tmp_path / "saved")
    for member in MEMBERS:
        found = outcome(member, fit, table_for(option), tmp_path)
        if member in NEED_ROWS - REFUSED.get(option, set()):
            assert "project" in found, member
        elif not (member in NEED_THE_MATRIX and isinstance(found, str) and option != "plain"):
            assert_same(found, expected(option, member), member)


@pytest.mark.parametrize("option", ["plain", "pareto"])
def test_a_matrix_agrees_or_says_that_it_has_no_rows(option, expected, tmp_path):
    options = {"n_components": 2} | OPTIONS[option]
    fit = el.pca_from_matrix(COMPLETE.iloc[:, :6].cov(ddof=options.get("ddof", 1)), 40, **options)
    for member in MEMBERS.keys() - {"statistics"}:
        found = outcome(member, fit, COMPLETE, tmp_path)
        if member in {*NEED_ROWS, "equations", "project", "reconstruct", "monitor(new)"}:
            assert "matrix" in found, member
        else:
            assert_same(found, expected(option, member), member)
