"""What the report and the notebook display say."""

import html
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.cli import main
from eigenlens.present.page.report import report_html
from tests.support import EXAMPLES, A, assert_close, factor_table, r_path, r_table


def text_of(fit):
    page = report_html(fit._document())
    text = re.sub("<[^>]+>", " ", page[page.index("<main>") : page.index("</main>")])
    return html.unescape(text).replace("\xa0", " ")


def reproduction(fit, *results):
    return "\n".join(fit._document(*results).sections[-1].items[-1].write())


def test_findings_come_first_and_the_method_last(penguins):
    text = text_of(penguins)
    parts = [
        "they hold 88.2% of the variance",
        "What was analysed",
        "KMO is 0.69",
        "The rules keep from 1 to 2",
        "and low in bill_depth_mm (r = -0.66)",
        "high for Gentoo and low for Adelie and Chinstrap",
        "The observations",
        f"computed with Eigenlens {el.__version__}",
        "eigenlens analyze penguins.csv",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert str(EXAMPLES) not in report_html(penguins._document())


@pytest.mark.parametrize(
    "options",
    [
        {"scale": "none", "ddof": 0, "n_components": 3, "exclude": ["Rank", "Points"]},
        {"columns": ["100m", "400m"], "scale": {"100m": 0.5, "400m": 2}, "center": [-1.5, 50]},
        {"center": False, "min_share": 0.9, "weights": "Rank", "supplementary_rows": "CLAY"},
    ],
)
def test_the_command_reproduces_the_fit(options, monkeypatch, tmp_path):
    fit = el.pca(r_path("decathlon"), **options)
    monkeypatch.chdir(r_path("decathlon").parent)
    assert main([*shlex.split(reproduction(fit))[1:], "--scores", str(tmp_path / "s.csv")]) == 0
    assert_close(pd.read_csv(tmp_path / "s.csv", index_col=0), fit.observations.scores)


def test_the_command_names_the_results_that_it_can_make():
    fit = el.pca(r_path("usarrests"), supplementary=["Murder"], n_components=2)
    rotated = fit.rotate("promax").rename({"RC1": "crime"})
    results = [rotated, rotated.regress("Murder"), fit.cluster(3), fit.sensitivity(), fit.monitor()]
    assert reproduction(fit, *results, fit.bootstrap()) == (
        "eigenlens analyze usarrests.csv --n-components 2 --rotate promax --regress Murder "
        "--cluster ward --n-clusters 3 --sensitivity --monitor --bootstrap"
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda fit: [fit.rotate(), fit.regress("Murder")],
        lambda fit: [fit.rotate().regress("Murder")],
        lambda fit: [fit.rotate(), fit.rotate("promax").regress("Murder")],
        lambda fit: [fit.rotate(), fit.rotate("promax")],
        lambda fit: [fit.rotate(normalize=False)],
        lambda fit: [fit.keep(3).rotate()],
        lambda fit: [fit.regress("Murder", standardized=True)],
        lambda fit: [fit.regress("Murder", 1)],
        lambda fit: [fit.cluster(on="data")],
        lambda fit: [fit.bootstrap(seed=1)],
        lambda fit: [fit.monitor(confidence=0.99)],
        lambda fit: [fit.monitor(r_path("usarrests"))],
        lambda fit: [fit.sensitivity(["Alaska", "Ohio"])],
    ],
)
def test_what_no_command_can_make_is_reproduced_by_calls(make, monkeypatch):
    monkeypatch.chdir(r_path("usarrests").parent)
    fit = el.pca("usarrests.csv", supplementary=["Murder"], n_components=2)
    results, names = make(fit), {"eigenlens": el}
    first, *others = reproduction(fit, *results).splitlines()
    exec(first, names)
    assert [eval(line, names).summary() for line in others] == [r.summary() for r in results]


def test_a_result_of_another_fit_says_so():
    table = factor_table(60, 5)
    fit, other = (el.pca(table, n_components=k) for k in (2, 3))
    assert "another fit" not in report_html(fit._document(fit.rotate()))
    page = report_html(fit._document(other.rotate()))
    assert "another fit than the one above: eigenlens.pca(data, n_components=3)" in page


def test_a_fit_of_a_frame_or_matrix_is_reproduced_by_a_call():
    table = r_table("usarrests")
    fit = el.pca(table, weights=np.arange(1.0, 51), exclude="Rape").keep(1)
    call = "fit = eigenlens.pca(data, n_components=1, exclude=['Rape'], weights=weights)"
    assert reproduction(fit) == call
    call = "fit = eigenlens.pca_from_matrix(matrix, n_observations=50)"
    assert reproduction(el.pca_from_matrix(table.corr(), 50)) == call


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (A[:, :1], {}),
        (A[:2], {}),
        (A * 1e200, {}),
        (factor_table(9, 5) * 1e-60, {"scale": "none"}),
        (np.outer(np.arange(6), [1, 2, 3]), {}),
        (np.c_[A, np.ones(4)], {"center": False}),
        (factor_table(12, 300), {"n_components": 1}),
        (factor_table(40, 9), {"retain": "all", "weights": np.arange(40)}),
        (factor_table(40, 5), {"classes": np.arange(40) % 3}),
        (factor_table(40, 5), {"pair_weights": "inverse-distance"}),
    ],
)
def test_unusual_fits_have_a_whole_report(data, options):
    text = text_of(el.pca(data, **options))
    assert "Each point is a row" in text
    assert not re.search(r"\bnan\b|cannot be had", text)


def test_the_size_does_not_grow_with_the_rows():
    frame = pd.DataFrame(factor_table(60_000, 8))
    frame = frame.assign(**{f"kind{j}": np.resize(list("abcdefg")[j:], 60_000) for j in range(5)})
    assert len(report_html(el.pca(frame)._document())) < 9e6


def test_a_notebook_shows_the_summary_escaped(awkward):
    shown = awkward._repr_html_()
    assert "&lt;/script&gt;&lt;img" in shown
    assert not re.search("<(img|script|b>|u>|a )|\x1b", shown)
    assert len(shown) < 12_000


@pytest.mark.parametrize(
    ("flags", "unused"),
    [([], "plotly jinja2"), (["--json"], "plotly jinja2"), (["--report", "r.html"], "plotly")],
)
def test_a_command_imports_only_what_it_needs(flags, unused, tmp_path):
    script = (
        "import sys; from eigenlens.cli import main; status = main(sys.argv[1:]); "
        f"sys.exit(status or any(name in sys.modules for name in {unused.split()}))"
    )
    command = [sys.executable, "-c", script, "analyze", EXAMPLES / "wafers.csv", *flags]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)


def test_no_line_of_a_page_breaks_inside_a_formula(penguins):
    page = report_html(penguins._document()).split("</main>")[0]
    assert "bill_depth_mm (r\xa0=\xa0-0.66)" in page
    assert "(r = " not in page


def test_the_members_of_a_cluster_are_listed_in_runs(tmp_path):
    rows = factor_table(20, 3)
    rows[[4, 7, 8, *range(12, 20)]] += 100
    fit = el.pca(rows)
    fit.report(tmp_path / "report.html", fit.cluster(2))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "holds 4, 7, 8 and 12 to 19." in page
    assert "holds 0 to 3, 5, 6 and 9 to 11." in page
