"""Files that are damaged, foreign or from a later release get an error, and nothing else."""

import copy
import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenlens as el

HERE = Path(__file__).parent
GOOD = (HERE / "version-1.eigenlens").read_bytes()
_, TEXT, ARRAYS = GOOD[:-4].split(b"\n", 2)
DESCRIPTION = json.loads(TEXT)
NEW = pd.read_csv(HERE / "version-1-rows.csv", index_col=0)


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "model").write_bytes(content)
        return el.load(tmp_path / "model")

    return load


def assembled(description=DESCRIPTION, arrays=ARRAYS, text=None):
    """A file with a good checksum, written from the manual's account of the format."""
    text = (text or json.dumps(description, indent=1).encode()) + b"\n"
    body = b"eigenlens model 1 %d %d\n" % (len(text), len(arrays)) + text + arrays
    return body + zlib.crc32(body).to_bytes(4, "little")


def changed(place, value):
    description = parent = copy.deepcopy(DESCRIPTION)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return description


def places(node, place=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*place, key)
        if isinstance(child, dict | list):
            yield from places(child, (*place, key))


def test_another_program_can_write_the_format(load):
    assert load(assembled()).project(NEW).scores.equals(load(GOOD).project(NEW).scores)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a saved Eigenlens model"),
        (b"a,b\n1,2\n", "not a saved Eigenlens model"),
        (pickle.dumps({"components": [1.0]}), "not a saved Eigenlens model"),
        (b"eigenlens model 2\nanything", "format version 2.*newer Eigenlens"),
        (GOOD[:-100], "damaged: it has"),
        (GOOD + b"\n", "damaged: it has"),
        (GOOD.replace(b"\n", b"\r\n"), "damaged.*binary"),
        (b"eigenlens model 1 10 999999999999999\n{}", "damaged: it has"),
        (assembled(text=b"[" * 100_000), "not JSON"),
        (assembled(changed(("model", "n_components"), 99)), "retained component"),
        (assembled(changed(("model", "basis", "diagonal", "shape"), [10**12])), "diagonal has"),
        (assembled(changed(("model", "basis", "diagonal", "at"), 10**6)), "within the file"),
        (assembled(arrays=np.full(len(ARRAYS) // 8, np.inf).tobytes()), "not all finite"),
    ],
    ids=range(13),
)
def test_the_error_names_the_cause(load, content, cause):
    with pytest.raises(el.InputError, match=cause):
        load(content)


def test_an_oversized_description_is_refused_unread(tmp_path):
    first = b"eigenlens model 1 100000000 0\n"
    with (tmp_path / "model").open("wb") as file:
        file.write(first)
        file.truncate(len(first) + 100_000_004)
    with pytest.raises(el.InputError, match="over 64 MB"):
        el.load(tmp_path / "model")


def test_any_flipped_bit_or_cut_is_noticed(load):
    random = np.random.default_rng(0)
    for place in [*range(30), *random.integers(len(GOOD), size=150)]:
        flipped = bytearray(GOOD)
        flipped[place] ^= 1 << random.integers(8)
        for content in (flipped, GOOD[:place]):
            with pytest.raises(el.InputError):
                load(content)


def test_any_wrong_field_is_refused_or_harmless(load):
    wrong = [None, True, -1, 0, 1, 3, 0.5, 1e308, 10**30, "", "none", [], [[]], {}, ["tuple"]]
    random, refused, tried = np.random.default_rng(0), 0, 0
    for place in places(DESCRIPTION):
        for choice in random.choice(len(wrong), 2, replace=False):
            tried += 1
            try:
                loaded = load(assembled(changed(place, wrong[choice])))
                with np.errstate(all="ignore"):
                    assert loaded.project(NEW).scores.shape == (len(NEW), loaded.n_components)
                    loaded.monitor(NEW)
                    for result in (loaded, *loaded.saved):
                        assert result.summary()
            except el.InputError:
                refused += 1
    assert refused > 0.8 * tried > 0
