"""The command line and the summary."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import eigenlens as el
from eigenlens.cli import main
from tests.support import EXAMPLES, assert_close, factor_table, r_path

WAFERS = str(EXAMPLES / "wafers.csv")


def as_json(capsys, *arguments):
    assert main(["analyze", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_the_summary_is_the_same_in_the_terminal_and_the_library(capsys):
    assert main(["analyze", WAFERS]) == 0
    printed = capsys.readouterr().out
    assert printed == el.pca(WAFERS).summary() + "\n" == repr(el.pca(WAFERS)) + "\n"
    text = " ".join(printed.split())
    assert "divide by n - 1" in text
    assert "PC1 (59.0%) rises with length and thickness" in text
    assert "from rows 2 and 4 alone" in text


def test_json(capsys):
    result, fit = as_json(capsys, WAFERS), el.pca(WAFERS)
    assert (result["n_observations"], result["n_components"]) == (10, 2)
    assert result["variables"] == ["thickness", "length", "width"]
    assert result["eigenvalues"] == fit.variance["eigenvalue"].tolist()
    assert_close(result["center"], fit.variables.center)
    assert_close(result["scale"], fit.variables.scale)
    assert_close(result["tables"]["loadings"]["values"], fit.variables.loadings)
    assert all(len(table["rows"]) != 10 for table in result["tables"].values())


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--scale none --ddof 0", {"scale": "none", "ddof": 0}),
        ("--scale 1,2,3 --no-center", {"scale": [1, 2, 3], "center": False}),
        ("--center width=5,length=3,thickness=7", {"center": [7, 3, 5]}),
        ("--columns length,width", {"columns": ["length", "width"]}),
        ("--columns length width --n-components 2", {"exclude": "thickness", "n_components": 2}),
        ("--supplementary-rows 2,4", {"supplementary_rows": [2, 4]}),
        ("--id false --min-share 0.95", {"id": False, "min_share": 0.95}),
        ("--weights id --weight-kind frequency", {"weights": "id", "weight_kind": "frequency"}),
    ],
)
def test_flags_are_the_options(capsys, flags, options):
    result, fit = as_json(capsys, WAFERS, *flags.split()), el.pca(WAFERS, **options)
    assert result["eigenvalues"] == fit.variance["eigenvalue"].tolist()
    assert result["n_components"] == fit.n_components


def test_a_matrix(capsys):
    result = as_json(capsys, r_path("harman74"), "--matrix", "--n-observations", 145)
    assert (result["n_observations"], result["center"][0]) == (145, None)
    assert_close(sum(result["eigenvalues"]), 24)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        ([WAFERS, "--n-components", "9"], "rank 3"),
        ([WAFERS, "--n-components", "0"], "--n-components must"),
        ([WAFERS, "--n-components", "two"], "--n-components"),
        ([WAFERS, "--n-components", "0.95"], "use --min-share"),
        ([WAFERS, "--retian", "kaiser"], "--retian"),
        ([WAFERS, "--scale", "1,x"], "--scale"),
        ([WAFERS, "--columns", "wdth"], "Did you mean 'width'"),
        ([], "DATA"),
    ],
)
def test_bad_input_is_one_line_and_status_2(capsys, arguments, message):
    assert main(["analyze", *arguments]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert message in printed.err
    assert printed.err.count("\n") == 1


def test_help_and_version(capsys):
    assert main(["analyze", "--help"]) == main(["--version"]) == 0
    printed = capsys.readouterr().out
    assert "eigenlens analyze penguins.csv" in printed
    assert "FactoMineR" in printed
    assert el.__version__ in printed


def test_standard_input_in_a_process_of_its_own():
    command = [sys.executable, "-m", "eigenlens", "analyze", "-", "--json"]
    data = (EXAMPLES / "penguins.csv").read_bytes()
    finished = subprocess.run(command, input=data, capture_output=True, check=True)
    assert json.loads(finished.stdout)["n_observations"] == 342
    assert finished.stderr == b""


@pytest.mark.parametrize("shape", [(100, 2000), (200_000, 12)])
def test_the_summary_stays_short(shape):
    lines = el.pca(factor_table(*shape, factors=9)).summary().splitlines()
    assert len(lines) < 90
    assert max(map(len, lines)) < 120


def test_names_cannot_steer_the_terminal():
    frame = pd.DataFrame(factor_table(9, 3), columns=["\x1b[31mred", "mass [mg]", "[bold]"])
    summary = el.pca(frame).summary()
    assert "\x1b" not in summary
    assert "mass [mg]" in summary
    assert "[bold]" in summary


def test_slips_are_answered_in_the_words_of_the_command(tmp_path, capsys):
    model = str(tmp_path / "wafers.eigenlens")
    assert main(["analyze", WAFERS, "--save", model]) == 0
    slips = {
        "eigenlens apply MODEL DATA": [model],
        "--regress names 'Width'": [WAFERS, "--regress", "Width"],
        "--n-components? See eigenlens analyze --help.": [WAFERS, "--components", "2"],
    }
    for message, arguments in slips.items():
        assert main(["analyze", *arguments]) == 2
        assert message in capsys.readouterr().err
