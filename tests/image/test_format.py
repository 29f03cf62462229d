"""The files in stored/ stand for users' files: they must never be made again."""

import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from eigenlens.errors import InputError
from eigenlens.image import decompress
from tests.image import plain_decoder

STORED = Path(__file__).parent / "stored"
NAMES = ["colour", "frames-16-bit", "joint", "exact", "mask"]
SAMPLE = (STORED / "colour.eig").read_bytes()


def expected(name):
    if name == "mask":
        return np.load(STORED / "mask.npy")
    with np.load(STORED / "decoded.npz") as decoded:
        return decoded[name]


def sealed(body):
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize("name", NAMES)
def test_stored_files_decode_to_the_same_pixels(name):
    image = decompress((STORED / f"{name}.eig").read_bytes())
    np.testing.assert_array_equal(image, expected(name), strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_the_documented_format_gives_those_pixels_in_plain_integers(name):
    stack = plain_decoder.decode((STORED / f"{name}.eig").read_bytes())
    np.testing.assert_array_equal(stack.squeeze(), expected(name))


def test_every_cut_and_every_changed_byte_is_noticed():
    for place in range(len(SAMPLE)):
        changed = SAMPLE[:place] + bytes([SAMPLE[place] ^ 0x10]) + SAMPLE[place + 1 :]
        for data in SAMPLE[:place], changed:
            with pytest.raises(InputError, match=r"damaged|not a compressed"):
                decompress(data)


def test_nonsense_under_a_right_checksum_gives_an_image_or_an_input_error():
    random, refused = np.random.default_rng(0), 0
    for _ in range(400):
        body = bytearray((STORED / f"{random.choice(NAMES)}.eig").read_bytes()[:-4])
        for place in random.integers(5, random.choice([36, 120, len(body)]), random.integers(1, 4)):
            body[place] = random.integers(256)
        if np.prod(struct.unpack_from("<HIII", body, 9), dtype=float) > 1e6:
            body[9:23] = SAMPLE[9:23]
        try:
            assert decompress(sealed(body)).size
        except InputError:
            refused += 1
    assert refused > 300


def test_a_declared_size_past_the_limit_is_refused():
    body = bytearray(SAMPLE[:-4])
    struct.pack_into("<II", body, 15, 100_000, 100_000)
    with pytest.raises(InputError, match="limit is 268,435,456"):
        decompress(sealed(body))


def test_a_later_version_asks_for_a_later_release():
    with pytest.raises(InputError, match=r"version 3.*newer Eigenlens"):
        decompress(sealed(SAMPLE[:4] + b"\3" + SAMPLE[5:-4]))


def test_a_missing_extra_is_not_called_damage():
    script = "import sys; sys.modules['constriction'] = None; import eigenlens as el; "
    script += "el.image.decompress(sys.stdin.buffer.read())"
    result = subprocess.run([sys.executable, "-c", script], input=SAMPLE, capture_output=True)
    assert b"InputError: This needs the package 'constriction'" in result.stderr.splitlines()[-1]


def test_a_file_name_is_not_data():
    with pytest.raises(InputError, match="read_bytes"):
        decompress("photo.eig")
