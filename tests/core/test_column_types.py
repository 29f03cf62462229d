"""Each of pandas' types of column, in each role that a column can have."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import eigenlens as el
from tests.support import assert_close, factor_table

FRAME = pd.DataFrame(factor_table(36, 4), columns=list("abcd"))
LEVELS, PLACES = np.arange(36) % 3 + 1, np.arange(36) + 100


def words(numbers):
    return pd.Series(numbers).map("level {}".format)


def days(numbers):
    return pd.Series(pd.to_datetime(numbers, unit="D"))


def typed(dtype, make=pd.Series):
    return lambda numbers: make(numbers).astype(dtype)


NUMBERS = {
    **{t: typed(t) for t in ("Int32", "Float32", "float16", "Sparse[int]", "Sparse[float]")},
    **{t: typed(t) for t in ("int64[pyarrow]", "double[pyarrow]")},
    "decimals": lambda numbers: pd.Series(map(Decimal, numbers.tolist())),
}
NUMBERS_IF_ASKED = {
    "coded": typed("category"),
    "dates": days,
    "zoned": lambda numbers: days(numbers).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "durations": lambda numbers: pd.Series(pd.to_timedelta(numbers, "D")),
    "Arrow dates": lambda numbers: days(numbers).dt.date.astype("date32[pyarrow]"),
}
OTHERS = {
    "category": typed("category", words),
    "ordered": lambda n: pd.Series(pd.Categorical(words(n), ["unused", *set(words(n))], True)),
    "bins": lambda numbers: pd.Series(pd.cut(numbers, np.arange(200))),
    "periods": lambda numbers: days(numbers).dt.to_period("D"),
    "intervals": lambda n: pd.Series(pd.arrays.IntervalArray.from_arrays(n, n + 1)),
    "objects": typed(object, words),
    "Arrow text": typed(pd.ArrowDtype(pa.string()), words),
    "Arrow dictionary": typed(pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string())), words),
}
TYPES = NUMBERS | NUMBERS_IF_ASKED | OTHERS


@pytest.mark.parametrize("kind", NUMBERS_IF_ASKED | OTHERS)
def test_a_column_that_is_no_measurement_is_not_analysed(kind):
    frame = FRAME.assign(z=TYPES[kind](LEVELS))
    fit = el.pca(frame)
    assert "'z'" in fit.summary()
    assert_close(fit.project(frame).scores, el.pca(FRAME).observations.scores)


@pytest.mark.parametrize("kind", NUMBERS | NUMBERS_IF_ASKED)
def test_as_a_variable_and_as_weights(kind):
    frames = FRAME.assign(z=TYPES[kind](LEVELS)), FRAME.assign(z=LEVELS)
    for options in ({"columns": list("abz")}, {"weights": "z"}):
        assert_close(*(el.pca(frame, **options).variance for frame in frames))


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("gap", [False, True])
def test_as_classes_and_categories(kind, gap):
    column, plain = (make(LEVELS).mask(gap & (PLACES == 104)) for make in (TYPES[kind], words))
    truth = el.pca(FRAME, classes=plain)
    for fit in el.pca(FRAME.assign(z=column), classes="z"), el.pca(FRAME, classes=column):
        assert_close(fit.variance, truth.variance)
        assert_close(fit.supplementary.categories.eta2, truth.supplementary.categories.eta2)
        assert len(fit.plot.scores(color=column).data) >= 3


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("gap", [False, True])
def test_as_labels(kind, gap, tmp_path):
    frame = FRAME.assign(z=TYPES[kind](PLACES).mask(gap & (PLACES == 100)))
    fit = el.pca(frame, id="z")
    watched = fit.monitor(frame.assign(a=frame["a"] + 9))
    fit.export(tmp_path, watched)
    assert_close(fit.observations.scores, el.pca(FRAME).observations.scores)
    assert "alarm" in watched.summary()
