import warnings

import pytest

import eigenlens as el


@pytest.fixture(autouse=True)
def _expect_data_warnings():
    with warnings.catch_warnings(action="ignore", category=el.DataWarning):
        yield
