import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from eigenlens.errors import InputError
from eigenlens.image import denoise
from eigenlens.methods.image import denoising
from tests.image.scenes import photo, psnr, scene


def spoiled(image, sigma=20):
    return image + sigma * np.random.default_rng(1).standard_normal(image.shape)


@pytest.mark.parametrize("sigma", [20, None])
@pytest.mark.parametrize("bands", [None, 2, 3, 7])
def test_it_beats_the_best_gaussian_blur(bands, sigma):
    clean = scene(bands=bands)
    noisy = spoiled(clean)
    blurs = (gaussian_filter(noisy, width, axes=(0, 1)) for width in np.arange(0.5, 2.5, 0.1))
    assert psnr(clean, denoise(noisy, sigma)) > max(psnr(clean, blur) for blur in blurs) + 1


@pytest.mark.parametrize("sigma", [2, 10, 40])
@pytest.mark.parametrize("bands", [None, 3])
def test_the_noise_level_is_found(bands, sigma):
    _, found = denoising.denoise(spoiled(scene(bands=bands), sigma), None)
    assert found == pytest.approx(sigma, rel=0.06)


def test_a_saturated_half_does_not_hide_the_noise():
    noisy = spoiled(scene(), 10).clip(0, 255).astype(np.uint8)
    noisy[:55] = 255
    assert denoising.denoise(noisy, None)[1] == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("sigma", [20, None])
def test_grey_saved_as_colour_is_cleaned_like_grey(sigma):
    noisy = spoiled(scene())
    assert psnr(denoise(noisy, sigma), denoise(np.dstack([noisy] * 3), sigma)[..., 1]) > 50


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u1", 1, 0),
        (">u2", 257, 0),
        ("i2", 50, -9000),
        ("i8", 1e6, 0),
        ("f2", 1 / 255, 0),
        ("f4", 1 / 255, 0),
        ("f8", 1, 1e9),
        ("f8", 1e200, 0),
        ("f8", 1e-200, 0),
    ],
)
def test_type_and_units_do_not_matter(dtype, scale, offset):
    clean = scene(50, 50)
    noisy = spoiled(clean).clip(0, 255).round()
    image = (noisy * scale + offset).astype(dtype)
    image.flags.writeable = False
    for sigma in 20, None:
        result = denoise(image, sigma and sigma * scale)
        assert result.dtype == image.dtype
        quality = psnr(clean, (result.astype(float) - offset) / scale)
        assert quality == pytest.approx(psnr(clean, denoise(noisy, sigma)), abs=0.2)


@pytest.mark.parametrize("sigma", [20, None])
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 1, 3), (1, 2), (2, 2), (3, 5, 3), (1, 400), (400, 2), (9, 9, 1), (130, 7)]
)
def test_any_size_works_and_gets_no_worse(shape, sigma):
    clean = np.full(shape, 100.0)
    result = denoise(spoiled(clean), sigma)
    assert result.shape == shape
    assert psnr(clean, result) >= psnr(clean, spoiled(clean)) + 4 * (clean.size > 100) - 1e-9


def test_weak_noise_on_a_strong_picture_is_reduced():
    clean = scene()
    noisy = spoiled(clean, 1e-3)
    assert psnr(clean, denoise(noisy, 1e-3)) > psnr(clean, noisy) + 1


@pytest.mark.parametrize("sigma", [20, None])
@pytest.mark.parametrize("alpha", [np.full((96, 80), 255), (scene() > 120) * 255])
def test_a_mask_band_is_left_alone(alpha, sigma):
    colour = spoiled(scene(bands=3)).clip(0, 255).astype(np.uint8)
    result = denoise(np.dstack([colour, alpha.astype(np.uint8)]), sigma)
    assert np.array_equal(result, np.dstack([denoise(colour, sigma), alpha]))


def test_a_clean_image_stays_as_it_is():
    assert np.array_equal(denoise(photo(), 0), photo())
    assert psnr(photo(), denoise(photo())) > 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((photo(), -1), "sigma"),
        ((photo(), np.nan), "sigma"),
        ((np.array([[1, 2], [np.nan, 3]]),), "row 1, column 0"),
        ((np.zeros(5),), "height x width"),
        ((np.ma.masked_greater(photo(), 120),), "masked"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        denoise(*arguments)
