"""How often the outputs read a large file, and how much of it they hold."""

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.data.streamed import StreamedSource
from tests.scale.conftest import in_small_parts  # noqa: F401
from tests.support import assert_close, factor_table


@pytest.fixture
def table():
    frame = pd.DataFrame(factor_table(1500, 6), columns=list("abcdey"))
    frame.iloc[[0, 700], :5] = np.nan
    return frame.assign(kind=np.resize(list("uvw"), 1500))


@pytest.fixture
def streamed(table, tmp_path, request):
    request.getfixturevalue("in_small_parts")
    table.to_csv(tmp_path / "rows.csv", index=False)
    return el.pca(tmp_path / "rows.csv", supplementary=["y"], n_components=2, missing="drop")


@pytest.fixture
def passes(streamed, monkeypatch):
    """It gains an entry whenever the first block is read."""
    reads, load = [], StreamedSource._load

    def counting(source, number):
        reads.extend([number] * (number == 0))
        return load(source, number)

    monkeypatch.setattr(StreamedSource, "_load", counting)
    return reads


def test_a_report_and_a_summary_share_one_pass(streamed, passes, tmp_path):
    streamed.report(tmp_path / "r.html")
    assert "kind does not clearly divide" in streamed.summary()
    assert len(passes) == 1


def test_a_summary_is_the_same_after_a_figure(table):
    table.iloc[3::7, 1] = np.nan
    first, second = (el.pca(table, supplementary=["y"], n_components=2) for _ in range(2))
    first.plot.scores(1, 4)
    assert first.summary() == second.summary()


def test_a_variable_colours_the_right_rows_past_those_set_aside(streamed, table, passes):
    figure = streamed.plot.scores(color="c", ellipses=None)
    assert_close(figure.data[0].marker.color, table["c"].dropna())
    assert len(passes) == 2
