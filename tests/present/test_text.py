"""Names and sentences in the terminal and in figures."""

import re

import numpy as np
import pandas as pd
import pytest
import scipy.linalg

import eigenlens as el
from eigenlens.present.cells import formatted, text_width
from eigenlens.present.document import Prose, Section
from eigenlens.present.page.report import report_html
from eigenlens.present.terminal import render
from tests.support import factor_table, r_path


def lines_of(text, width):
    return render([Section("Title", [Prose(lambda: [text])])], width).splitlines()[2:]


def test_no_line_breaks_inside_a_formula():
    text = "Variances divide by n - 1. The test gives p < 0.001 and r = 0.58."
    for width in range(12, 70):
        lines = lines_of(text, width)
        assert " ".join(lines) == text
        assert max(map(len, lines)) <= width
        for formula in ("n - 1.", "p < 0.001", "r = 0.58."):
            assert any(formula in line for line in lines)


def test_wide_characters_count_twice_in_a_line():
    assert [text_width(line) for line in lines_of(" ".join(["土壤有机质"] * 6), 35)] == [32, 32]


def test_long_names_that_differ_at_the_end_are_told_apart():
    ends = ["speed", "price", "staff"]
    names = [f"How satisfied are you overall with the service that you got: {end}" for end in ends]
    fit = el.pca(pd.DataFrame(factor_table(30, 3), columns=names))
    assert [text[-5:] for text in fit.plot.loadings().layout.yaxis.ticktext] == ends
    assert all(f"got: {end}" in " ".join(fit.summary().split()) for end in ends)


def test_a_small_percentage_keeps_two_digits_when_it_rounds_up():
    texts = [formatted(part, "small percent") for part in (0.00011, 0.0000999, 0.00999)]
    assert texts == ["0.011%", "0.010%", "1.0%"]


def test_the_findings_say_when_more_components_would_predict_better(tmp_path):
    fit = el.pca(r_path("gasoline"), supplementary=["octane"], scale="none", n_components=3)
    fit.regress("octane").report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    findings = page.split('id="findings"')[1].split("</ul>")[0]
    assert "Keeping 4 components would predict better" in findings


def test_rows_of_a_file_without_labels_are_said_to_count_from_zero(penguins):
    assert "the first row of data is row 0" in penguins.summary()
    assert "row 0" not in el.pca(r_path("usarrests")).summary()


def test_a_component_reads_the_same_when_a_rotation_leaves_it_alone():
    # Two uncorrelated pairs, each of one pattern in two very different units.
    first, second, *noise = scipy.linalg.hadamard(8)[1:7]
    values = np.column_stack([first, first, second, second]) + 0.1 * np.transpose(noise)
    frame = pd.DataFrame(values * [1000, 1, 100, 0.1], columns=["g", "kg", "cm", "m"])
    fit = el.pca(frame, scale="none", n_components=2)
    for result in (fit, fit.rotate()):
        readings = re.findall(r"C\d \(.*\) (.*)", result.summary())
        assert readings == ["rises with g and kg.", "rises with cm and m."]
    assert "In the units analysed, though, g makes up 100%" in report_html(fit._document())


def test_no_heading_is_an_identifier():
    frame = pd.DataFrame(factor_table(60, 6), columns=list("abcdey"))
    fit = el.pca(frame, supplementary=["y"], n_components=2)
    new = 5 * frame.assign(a=np.nan)
    results = [fit.rotate("promax"), fit.regress("y"), fit.cluster(), fit.sensitivity([0])]
    results += [fit.bootstrap(100), fit.monitor(new), el.tensor_pca(frame.to_numpy(), 2)]
    headings = re.findall('<th scope="col"[^>]*>([^<]*)', report_html(fit._document(*results)))
    assert {"t2 alarms", "limit for q"} <= set(headings)
    assert not [heading for heading in headings if "_" in heading]


def test_a_member_sought_on_the_fit_is_pointed_to(penguins):
    with pytest.raises(AttributeError, match=r"use fit.variables.loadings$"):
        _ = penguins.loadings
