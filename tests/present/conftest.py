import os
import shutil
import warnings

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from tests.support import EXAMPLES, factor_table


@pytest.fixture(autouse=True)
def _quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", el.DataWarning)
        yield


@pytest.fixture(scope="session")
def penguins():
    with pytest.warns(el.DataWarning):
        return el.pca(EXAMPLES / "penguins.csv")


@pytest.fixture(scope="session")
def awkward_names():
    """Names that a page, a plot, a spreadsheet or a terminal would take for something else."""
    return [
        "</script><img src=x onerror=alert(1)>",
        "<b>mass</b> &amp; <a href='x'>size</a>",
        "=1+1",
        "$x^2$ %{y}",
        "[bold]\x1b[31mred",
        "温度 і тиск",
    ]


@pytest.fixture(scope="session")
def awkward(awkward_names):
    """Those names as variables, row labels, levels, a column of levels and a component."""
    rows = [*awkward_names, "@SUM(A1)", "-2+3", "<r>rich</r>", "-5", "007", "plain"]
    frame = pd.DataFrame(factor_table(12, 6), rows, awkward_names)
    frame["<i>kind</i>"] = np.resize(awkward_names[:2], 12)
    frame.iloc[::2, :6] += 12
    return el.pca(frame, n_components=2).rename({"PC1": "<u>first</u>"})


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    return path
