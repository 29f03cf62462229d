"""One made-up table, saved in many ways, through the whole product."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import eigenlens as el

SAMPLES = Path(__file__).parent / "samples"
CLEAN = pd.read_csv(SAMPLES / "clean.csv", index_col=0)
ERRORS = {
    "error-stray-text": "Line 10, column 'mass': '7.1x'",
    "error-long-row": "Line 10 ",
    "error-ambiguous-comma": "column 'a'.*--decimal",
}
CHINESE = "长度 质量 价格 余额 数量"
NAMES = {
    "chinese-gbk": CHINESE,
    "chinese-utf16-tab": CHINESE,
    "italian-cp1252": "lunghezza densità prezzo€ acidità numero",
    "ukrainian-cp1251": "довжина маса ціна баланс кількість",
    "no-header": "x2 x3 x4 x5 x6",
    "repeated-names": "a a_2 b b_2 c",
    "year-header": "2019 2020 2021 2022 2023",
}
NOTED = {
    "accounting": "$",
    "comment-lines": "# instrument",
    "footer": "Source: own survey",
    "numbered-rows": "'n' labels",
    "percent": "percent",
    "title-rows": "Results, spring 2024",
    "totals-row": "totals",
    "units-row": "units",
}


@pytest.mark.parametrize("name", sorted({path.stem for path in SAMPLES.glob("*.csv")} - {*ERRORS}))
def test_the_result_of_the_clean_file(name):
    fit = el.pca(SAMPLES / f"{name}.csv", n_components=5)
    np.testing.assert_allclose(fit.reconstruct(), CLEAN, rtol=0, atol=1e-9)
    assert list(fit.variables.center.index) == NAMES.get(name, " ".join(CLEAN)).split()
    assert any(NOTED.get(name, "labels") in note for note in fit.notes)


@pytest.mark.parametrize("name", ERRORS)
def test_the_files_that_are_refused(name):
    with pytest.raises(el.InputError, match=ERRORS[name]):
        el.pca(SAMPLES / f"{name}.csv")


def test_a_fault_in_a_column_left_out_does_no_harm():
    assert el.pca(SAMPLES / "error-stray-text.csv", exclude="mass").n_observations == 14


def test_identifiers_may_be_mostly_numbers(tmp_path):
    CLEAN.set_axis(pd.Index([*range(13), "12a"], name="id")).to_csv(tmp_path / "t.csv")
    assert el.pca(tmp_path / "t.csv").observations.scores.index[-1] == "12a"


def test_labelled_answers_can_be_analysed_by_their_codes(tmp_path):
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 4, (30, 3)), columns=list("abc"))
    labels = dict.fromkeys(answers, {1: "no", 2: "maybe", 3: "yes"})  # noqa: RUF024
    pyreadstat.write_sav(answers, tmp_path / "t.sav", variable_value_labels=labels)
    fit = el.pca(tmp_path / "t.sav", columns=list(answers))
    np.testing.assert_allclose(fit.variables.center, answers.mean())
