"""The components as wholes: their variance, how many to keep, and their equations."""

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import known_eigenvalues
from eigenlens.fitting.retention import COMPARED, Verdict
from eigenlens.interpret.labels import index_of
from eigenlens.model.projection import require_centres
from eigenlens.model.record import Model
from eigenlens.options import Rule


def shares(model: Model) -> Floats:
    """Of every computed component."""
    return model.spectrum.eigenvalues / model.basis.total_variance


def variance_table(model: Model) -> pd.DataFrame:
    eigenvalues, share = model.spectrum.eigenvalues, shares(model)
    values = np.array([eigenvalues, share, np.minimum(share.cumsum(), 1)]).T
    names = index_of(model.component_names(len(eigenvalues)))
    return pd.DataFrame(
        values, names, index_of(["eigenvalue", "share", "cumulative_share"]), copy=False
    )


def verdict(analysis: Analysis, rule: Rule) -> Verdict:
    """What a rule answers. One that the computed components do not settle has no count."""
    found = analysis.rules.verdict(rule, *known_eigenvalues(analysis.model.spectrum))
    if found.open_ended:
        return Verdict(None, f"It needs more components than were computed. {found.reason}")
    return found


def retention_table(analysis: Analysis) -> pd.DataFrame:
    verdicts = [verdict(analysis, rule) for rule in COMPARED]
    columns = {
        "n_components": pd.array([found.count for found in verdicts], dtype="Int64"),
        "reason": [found.reason for found in verdicts],
    }
    return pd.DataFrame(columns, index=pd.Index(COMPARED, name="rule"))


def equations(model: Model) -> pd.DataFrame:
    require_centres(model)
    scaling = model.basis.scaling
    slopes = model.score_coefficients / scaling.scale[:, None]
    return pd.DataFrame(
        np.vstack([-scaling.center @ slopes, slopes]),
        index=["intercept", *model.variables],
        columns=model.component_names(),
    )
