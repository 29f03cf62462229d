import io

import numpy as np
import pytest
from PIL import Image

from eigenlens.errors import InputError
from eigenlens.image import compress, decompress
from tests.image.scenes import photo, psnr, scene


def noise(shape, dtype=np.uint8):
    limits = np.iinfo(dtype)
    return np.random.default_rng(0).integers(limits.min, limits.max, shape, dtype, endpoint=True)


IMAGES = {
    "grey": photo(61, 83),
    "colour": photo(45, 50, 3),
    "alpha": np.dstack([photo(40, 33, 3), (photo(40, 33) > 120).astype(np.uint8) * 255]),
    "one band": photo(20, 20, 1),
    "many bands": photo(17, 19, 31),
    "one pixel": np.array([[7]], np.uint8),
    "one colour pixel": np.array([[[7, 250, 0]]], np.uint8),
    "row": photo(1, 300),
    "column": photo(300, 1, 3),
    "black": np.zeros((30, 30), np.uint8),
    "white": np.full((30, 30, 3), 65535, np.uint16),
    "noise": noise((64, 64)),
    "checks": (np.indices((33, 33)).sum(axis=0) % 2 * 255).astype(np.uint8),
    "16-bit": (scene(40, 50, 3) * 257).astype(np.uint16),
    "16-bit noise": noise((24, 24, 2), np.uint16),
    "big-endian": (scene(30, 30) * 257).astype(">u2"),
    "signed": noise((20, 30), np.int16),
    "signed bytes": noise((20, 30), np.int8),
    "strided": photo(60, 60, 3)[::-2, ::3].transpose(1, 0, 2),
}


@pytest.mark.parametrize("request_db", [5, 35, 58, 120])
@pytest.mark.parametrize("name", IMAGES)
def test_the_decoded_image_reaches_the_request(name, request_db):
    image = IMAGES[name]
    copy = decompress(compress(image, request_db))
    assert (copy.shape, copy.dtype) == (image.shape, image.dtype)
    assert psnr(image, copy, 256**image.itemsize - 1) >= request_db


@pytest.mark.parametrize("request_db", [30, 36, 44])
def test_no_bits_are_spent_on_quality_that_was_not_asked_for(request_db):
    image = photo(128, 128, 3)
    assert psnr(image, decompress(compress(image, request_db))) < request_db + 0.2


def test_a_large_image_keeps_the_promise_where_its_sample_misleads():
    image = np.zeros((1100, 1030), np.uint8)
    image[-10:] = noise((10, 1030))
    image[:300, :300] = photo(300, 300)
    assert psnr(image, decompress(compress(image, 45))) >= 45


def test_an_infinite_request_is_lossless():
    image = IMAGES["16-bit noise"]
    assert np.array_equal(decompress(compress(image, np.inf)), image)


def test_twelve_bit_data_are_measured_against_their_own_range():
    image = (scene() * 16).astype(np.uint16)
    assert psnr(image, decompress(compress(image)), 4095) >= 35


def test_opaque_stays_opaque():
    image = np.dstack([photo(50, 50, 3), np.full((50, 50), 255, np.uint8)])
    assert (decompress(compress(image))[..., 3] == 255).all()


@pytest.mark.parametrize("bands", [None, 3])
def test_files_are_smaller_than_jpeg_at_its_psnr(bands):
    image, file = (
        photo(160, 160, bands) + noise((160, 160, 1)[: 2 + bool(bands)]) // 24,
        io.BytesIO(),
    )
    Image.fromarray(image).save(file, "JPEG", quality=75)
    size = file.tell()
    assert len(compress(image, psnr(image, np.asarray(Image.open(file))))) < 0.9 * size


def test_the_basis_is_learned_from_the_image():
    random = np.random.default_rng(0)
    blocks = random.normal(0, 20, (32, 32, 2)) @ random.standard_normal((2, 64))
    image = (128 + blocks).clip(0, 255).astype(np.uint8).reshape(32, 32, 8, 8).swapaxes(1, 2)
    # Two numbers a block take about 2 bytes; a fixed basis would need all 64.
    assert len(compress(image.reshape(256, 256))) < 3 * 32 * 32


@pytest.mark.parametrize("bands", [None, 3])
def test_frames_share_a_basis(bands):
    stack = np.stack([np.roll(photo(40, 48, bands), shift, axis=1) for shift in range(5)])
    data = compress(stack, frames=True)
    assert decompress(data).shape == stack.shape
    assert psnr(stack, decompress(data)) >= 35
    assert len(data) < sum(len(compress(frame)) for frame in stack)


def test_the_input_is_unchanged_and_the_bytes_repeat():
    image = photo(40, 40, 3)
    image.flags.writeable = False
    assert compress(image) == compress(image.copy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((scene(),), "8-bit or 16-bit"),
        ((photo()[0],), "height x width"),
        ((photo()[:0],), "not be empty"),
        ((np.zeros((2, 8, 8, 3), np.uint8),), "frames=True"),
        ((np.zeros((3, 4, 2000), np.uint8),), "bands"),
        ((np.broadcast_to(np.uint8(0), (20_000, 20_000)),), "limit"),
        (("photo.png",), "array of numbers"),
        ((Image.fromarray(photo()).convert("P"),), "palette"),
        ((photo(), np.nan), "psnr"),
        ((photo(), -3), "psnr"),
        ((photo(), "35"), "psnr"),
        ((photo(), 35, True), "frames x height"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        compress(*arguments)


def test_a_hot_pixel_does_not_erase_a_dim_16_bit_image():
    dim = (np.add.outer(np.arange(96), np.arange(96)) * 5).astype(np.uint16)
    dim[0, 0] = 65535
    copy = decompress(compress(dim))
    assert np.sqrt(np.mean((copy - dim.astype(float)) ** 2)) < 1023 * 10 ** (-35 / 20)


def test_opaque_alpha_leaves_the_colours_their_quality():
    colours = np.random.default_rng(0).integers(0, 256, (48, 48, 3), dtype=np.uint8)
    copy = decompress(compress(np.dstack([colours, np.full((48, 48), 255, np.uint8)])))
    assert np.sqrt(np.mean((copy[..., :3] - colours.astype(float)) ** 2)) < 255 * 10 ** (-35 / 20)


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2"])
def test_a_band_of_two_values_comes_back_exactly(dtype):
    colours = np.stack([photo(45, 51, 3), photo(45, 51, 3)[::-1]]).astype(dtype)
    alpha = np.where(colours[..., :1] > 120, 200, -7 if dtype == "i2" else 7)
    copy = decompress(compress(np.concatenate([colours, alpha], 3).astype(dtype), frames=True))
    assert np.array_equal(copy[..., 3:], alpha)
    assert psnr(colours, copy[..., :3]) >= 35


def test_a_black_and_white_image_is_exact_and_takes_about_a_bit_a_pixel():
    image = noise((200, 200)) // 128 * 255
    assert np.array_equal(decompress(data := compress(image)), image)
    assert len(data) < 1.05 * image.size / 8
