"""Tables as pandas saves them, with an index of several levels or of periods."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.data.files import limits
from tests.support import EXAMPLES, assert_close

PENGUINS = pd.read_csv(EXAMPLES / "penguins.csv").dropna().reset_index(drop=True)
SIZES = [name for name in PENGUINS if name.endswith(("_mm", "_g"))]
INDEXED = PENGUINS.set_index(["species", "island"])[SIZES]


@pytest.mark.parametrize("form", ["frame", "xlsx", "csv", "parquet", "streamed parquet"])
def test_a_level_of_the_index_can_be_the_classes(form, tmp_path, monkeypatch):
    path = tmp_path / f"table.{form.split()[-1]}"
    if form == "streamed parquet":
        monkeypatch.setattr(limits, "HELD_BYTES", 100)
    if form != "frame":
        getattr(INDEXED, f"to_{'excel' if form == 'xlsx' else path.suffix[1:]}")(path)
    fit = el.pca(INDEXED if form == "frame" else path, classes="species")
    assert_close(fit.variance, el.pca(PENGUINS[SIZES], classes=PENGUINS["species"]).variance)
    assert fit.supplementary.categories.counts["species"].sum() == len(PENGUINS)


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_two_levels_of_names_over_an_index_with_numbers(name, tmp_path):
    table = PENGUINS.groupby(["species", "island", "year"])[SIZES[:2]].agg(["mean", "std"])
    (table.to_csv if name.endswith("csv") else table.to_excel)(tmp_path / name)
    fit = el.pca(tmp_path / name)
    assert fit.variables.scale.index.tolist() == [" ".join(pair) for pair in table.columns]
    assert_close(fit.variance, el.pca(table).variance)


def test_periods_are_no_numbers_in_a_process_that_has_not_met_any(tmp_path):
    quarters = pd.period_range("1959Q1", periods=len(PENGUINS), freq="Q")
    PENGUINS[SIZES].set_axis(quarters).assign(due=quarters[::-1]).to_parquet(tmp_path / "table")
    command = [sys.executable, "-m", "eigenlens", "analyze", "table", "--scores", "scores.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    scores = pd.read_csv(tmp_path / "scores.csv", index_col=0)
    assert scores.index[0] == "1959Q1"
    assert_close(scores["PC1"], el.pca(PENGUINS[SIZES]).observations.scores["PC1"])


@pytest.mark.usefixtures("small_limits")
@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_columns_that_are_empty_at_both_ends_of_a_long_file(tmp_path):
    middle = np.abs(PENGUINS.index - 160) < 40
    table = PENGUINS[SIZES].assign(
        note=pd.Series({169: "check", 170: "check", 171: "12"}),
        late=np.where(middle, np.sin(PENGUINS.index), np.nan),
    )
    percents = table["late"].map("{}%".format, na_action="ignore")
    table.assign(late=percents).to_csv(tmp_path / "log.csv", index=False)
    fit = el.pca(tmp_path / "log.csv")
    assert "not analysed: 'note' (text)." in fit.notes[0]
    np.testing.assert_allclose(fit.variance, el.pca(table).variance, 1e-5)


def test_categories_of_numbers_stay_categories_in_parquet(tmp_path):
    PENGUINS[SIZES].assign(dose=pd.Categorical(PENGUINS.index % 3 * 10)).to_parquet(tmp_path / "t")
    assert el.pca(tmp_path / "t").supplementary.categories.eta2.index.tolist() == ["dose"]


@pytest.mark.parametrize(
    "names", [pd.Index([400.0, 402.0, 404.0, 406.0]), pd.date_range("2024-01-01", periods=4)]
)
def test_new_rows_may_come_in_a_format_that_spells_the_names_otherwise(names, tmp_path):
    table = PENGUINS[SIZES].set_axis(names, axis=1).rename("r{}".format).rename_axis("name")
    table.iloc[:, ::-1].to_excel(tmp_path / "new.xlsx")
    fit = el.pca(table)
    assert_close(fit.project(tmp_path / "new.xlsx").scores, fit.observations.scores)
