"""What users have stored must open in every later release."""

import dataclasses
from pathlib import Path

import pandas as pd

import eigenlens as el
from eigenlens.methods.saving.contents import CONTENTS
from eigenlens.model.saved.container import VERSION
from eigenlens.model.saved.forms import Many, Maybe, OneOf, Record
from tests.saved.write_version_1 import answers
from tests.support import ROOT

HERE = Path(__file__).parent
FIELDS = {
    "file": "model calibration results",
    "model": "basis spectrum n_components notes given_names score_moments overlaps",
    "basis": "schema method scaling statistics diagonal n_observations n_effective n_parallel "
    "filling",
    "schema": "columns variables set_aside label array_width",
    "method": "scale center ddof weights from_matrix rule min_share seed missing pairs within",
    "scaling": "center remainder scale spread",
    "statistics": "mean deviation gaps",
    "filling": "mean factors noise",
    "spectrum": "eigenvalues eigenvectors following route",
    "score_moments": "mean covariance correlations",
    "calibration": "n_components count mean deviation skewness",
    "rotation": "method normalize matrix names notes",
    "regression": "response names estimates unit_errors term_deviations level weights slopes n "
    "mean total_squares residual_squares left_out notes",
    "clusters": "method on chosen centres sizes shares means between_share notes",
}


def records(form, name):
    if isinstance(form, Maybe | Many):
        yield from records(form.form, name)
    elif isinstance(form, Record | OneOf):
        if isinstance(form, Record):
            yield name, form
        for key, part in (form.fields if isinstance(form, Record) else form.kinds).items():
            yield from records(part, key)


def test_the_stored_model_gives_the_stored_answers():
    loaded = el.load(HERE / "version-1.eigenlens")
    rows, expected = (
        pd.read_csv(HERE / f"version-1-{name}.csv", index_col=0) for name in ("rows", "answers")
    )
    found = answers(loaded, loaded.saved, rows)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9)


def test_the_fields_are_those_of_version_1():
    assert VERSION == 1
    assert {name: " ".join(form.fields) for name, form in records(CONTENTS, "file")} == FIELDS


def test_every_field_of_a_record_is_saved_and_documented():
    manual = (ROOT / "docs" / "saved-models.md").read_text()
    for _, form in records(CONTENTS, "file"):
        assert set(form.fields) == {field.name for field in dataclasses.fields(form.make)}
        assert [name for name in form.fields if f"`{name}`" not in manual] == []
