import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenlens as el
from eigenlens.cli import main
from tests.tensor.planted import planted, with_noise

TENSOR = with_noise(planted((15, 6, 5), 2)[0])


@pytest.fixture(autouse=True)
def _saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("array.npy", TENSOR)


def run(flags, array="array.npy"):
    return main(["tensor", array, *flags.split()])


def test_the_summary_is_that_of_the_library(capsys):
    fit = el.tensor_pca(TENSOR, 2)
    assert run("--n-components 2") == 0
    assert capsys.readouterr().out.strip() == fit.summary()
    assert f"explain {fit.share:.1%} of the centred" in fit.summary()


def test_json_holds_the_share_and_the_factors(capsys):
    fit = el.tensor_pca(TENSOR, (3, 2, 2), "tucker", center=False)
    assert run("--n-components 3,2,2 --method tucker --no-center --json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["ranks"], result["share"]) == ([3, 2, 2], pytest.approx(fit.share))
    assert list(result["tables"]) == ["variance", "factors_axis_1", "factors_axis_2", "core"]
    assert_allclose(result["tables"]["factors_axis_2"]["values"], fit.factors[1])
    assert_allclose(result["tables"]["core"]["values"][1], fit.core[:, 0, 1])


@pytest.mark.parametrize(
    ("flags", "array", "message"),
    [
        ("--n-components two", "array.npy", "--n-components must be a whole number"),
        ("--n-components 2", "table.csv", "numpy.save"),
        ("--n-components 2", "absent.npy", "absent.npy"),
    ],
)
def test_bad_input_ends_with_status_2(tmp_path, capsys, flags, array, message):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    assert run(flags, array) == 2
    assert message in capsys.readouterr().err


def test_report_and_tables_are_written(tmp_path):
    fit = el.tensor_pca(TENSOR, 2)
    assert run("--n-components 2 --out tables --report report.html") == 0
    for name, table in [("scores", fit.scores), ("factors_axis_2", fit.factors[1])]:
        assert_allclose(pd.read_csv(f"tables/{name}.csv", index_col=0), table)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"explain {fit.share:.1%}" in page
    assert "Factors of axis 2" in page
