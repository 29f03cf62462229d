"""The fields of a model in the saved format.

Users' files hold these names. A change here needs a new version, and a way to read the old ones.
"""

from typing import Any

import numpy as np

from eigenlens.data.new_rows import Schema
from eigenlens.data.scaling import Scaling
from eigenlens.model.calibration import Calibration
from eigenlens.model.conditional import Gaussian
from eigenlens.model.record import Basis, Method, Model, ScoreMoments, Statistics
from eigenlens.model.saved.forms import (
    FLAG,
    NUMBER,
    SIZE,
    TEXT,
    Array,
    Many,
    Maybe,
    NumberOrNaN,
    Pairs,
    Plain,
    Record,
    choice,
    whole,
)
from eigenlens.model.saved.names import NAME
from eigenlens.spectrum.finish import Spectrum

NOTES = Many(TEXT)


def are_unit_columns(vectors: Any) -> bool:
    return bool((abs(np.einsum("ij,ij->j", vectors, vectors) - 1) < 1e-4).all())


def are_distinct(names: Any) -> bool:
    return len(set(names)) == len(names)


SCHEMA = Record(
    Schema,
    {
        "columns": Many(NAME),
        "variables": Many(NAME, "variables"),
        "set_aside": Pairs(NAME, NumberOrNaN()),
        "label": NAME,
        "array_width": Maybe(whole(1, 2**24)),
    },
    {
        "the columns differ": lambda schema: are_distinct(schema.columns),
        "the columns are the variables and those set aside": lambda schema: (
            schema.variables == tuple(c for c in schema.columns if c not in schema.set_aside)
            and len(schema.columns) == len(schema.variables) + len(schema.set_aside)
        ),
    },
)

RULES = ("auto", "parallel", "variance", "kaiser", "elbow", "broken-stick", "majority", "all")
METHOD = Record(
    Method,
    {
        "scale": choice("standard", "none", "pareto", "given"),
        "center": choice("mean", "median", "none", "known", "unknown"),
        "ddof": whole(0, 1),
        "weights": Maybe(choice("relative", "frequency")),
        "from_matrix": FLAG,
        "rule": Maybe(choice(*RULES)),
        "min_share": Plain(float, "a fraction", lambda share: 0 < share <= 1),
        "seed": whole(0, np.inf),
        "missing": Maybe(choice("em", "nipals", "pairwise", "drop", "mean")),
        "pairs": Maybe(choice("inverse-distance", "inverse-square", "classes", "matrix")),
        "within": SIZE,
    },
)

SCALING = Record(
    Scaling,
    {
        "center": Array("variables", "finite or NaN"),
        "remainder": Array("variables"),
        "scale": Array("variables", "above 0"),
        "spread": Array("variables", "from 0 up"),
    },
)

STATISTICS = Record(
    Statistics,
    {
        "mean": Array("variables", "finite or NaN"),
        "deviation": Array("variables", "from 0 up"),
        "gaps": Array("variables", "from 0 up", "<i8"),
    },
)

GAUSSIAN = Record(
    Gaussian,
    {
        "mean": Array("variables"),
        "factors": Array("variables x factors"),
        "noise": Array("variables", "from 0 up"),
    },
)

COUNT = Plain(float, "a number of rows", lambda count: 0 < count < 1e300)
BASIS = Record(
    Basis,
    {
        "schema": SCHEMA,
        "method": METHOD,
        "scaling": SCALING,
        "statistics": STATISTICS,
        "diagonal": Array("variables", "from 0 up"),
        "n_observations": Maybe(whole(1, 1e300)),
        "n_effective": Maybe(COUNT),
        "n_parallel": Maybe(COUNT),
        "filling": Maybe(GAUSSIAN),
    },
    {
        "there is variance": lambda basis: 0 < basis.total_variance < np.inf,
        "the centres are known": lambda basis: (
            basis.method.center == "unknown" or np.isfinite(basis.scaling.center).all()
        ),
        "the rows are counted": lambda basis: (
            basis.method.from_matrix or (basis.n_observations and basis.n_effective)
        ),
    },
)

SPECTRUM = Record(
    Spectrum,
    {
        "eigenvalues": Array("eigenvalues", "above 0"),
        "eigenvectors": Array("variables x eigenvectors"),
        "following": Maybe(NUMBER),
        "route": TEXT,
    },
    {
        "each eigenvector has an eigenvalue": lambda spectrum: (
            spectrum.eigenvectors.shape[1]
            <= len(spectrum.eigenvalues)
            <= len(spectrum.eigenvectors)
        ),
        "the eigenvectors have length 1": lambda spectrum: are_unit_columns(spectrum.eigenvectors),
    },
)

SCORE_MOMENTS = Record(
    ScoreMoments,
    {
        "mean": Array("eigenvectors"),
        "covariance": Array("eigenvectors x eigenvectors"),
        "correlations": Array("variables x eigenvectors", "within -1 and 1"),
    },
    {"no variance is negative": lambda moments: (moments.covariance.diagonal() >= 0).all()},
)

MODEL = Record(
    Model,
    {
        "basis": BASIS,
        "spectrum": SPECTRUM,
        "n_components": whole(1),
        "notes": NOTES,
        "given_names": Pairs(whole(), NAME, lambda names: tuple(names.items())),
        "score_moments": Maybe(SCORE_MOMENTS),
        "overlaps": Maybe(Array("eigenvectors x eigenvectors")),
    },
    {
        "each retained component has an eigenvector": lambda model: (
            model.n_components <= model.spectrum.eigenvectors.shape[1]
        ),
        "the components' names differ": lambda model: are_distinct(
            model.component_names(len(model.spectrum.eigenvalues))
        ),
        "overlaps lie above the diagonal": lambda model: (
            model.overlaps is None or not np.tril(model.overlaps).any()
        ),
    },
)

CALIBRATION = Record(
    Calibration,
    {
        "n_components": whole(1),
        "count": Plain(float, "0, or 2 or more", lambda count: count == 0 or 2 <= count < 1e300),
        "mean": Plain(float, "a fourth root", lambda root: 0 <= root < 1e76),
        "deviation": Plain(float, "a fourth root", lambda root: 0 <= root < 1e76),
        "skewness": NUMBER,
    },
)
