"""Denoising an image of any type: its bands are decorrelated and scaled to unit noise."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.arrays import Floats
from eigenlens.data.moments import moments_of
from eigenlens.errors import InputError
from eigenlens.methods.image.noise import noise_deviation
from eigenlens.methods.image.pixels import Pixels, as_image
from eigenlens.methods.image.shrinkage import shrink
from eigenlens.spectrum.finish import signs
from eigenlens.spectrum.symmetric import eigenpairs

_BANDS_AT_ONCE = 3
_NEGLIGIBLE = 1e-7
"""Of the largest deviation from the mean: a covariance cannot tell weaker noise from rounding."""
_SINGLE_PRECISION_RANGE = 500
"""Up to this many deviations of the noise, float32 covariances still resolve it."""


def denoise(image: ArrayLike, sigma: float | None) -> tuple[Pixels, float]:
    """The cleaned image, and the deviation of the noise: as given, or else as estimated."""
    pixels = _checked(image, sigma)
    result = np.array(pixels, order="C")
    layers = np.moveaxis(np.atleast_3d(result), 2, 0)
    noisy = [index for index, layer in enumerate(layers) if _is_noisy(layer, sigma)]
    if not noisy or sigma == 0:
        return result, 0.0
    bands = layers[noisy].astype(np.float64)
    magnitude = max(bands.max(), -bands.min())
    bands /= magnitude
    means = bands.mean(axis=(1, 2), keepdims=True)
    bands -= means
    axes = _band_axes(bands)
    components = np.tensordot(axes.T, bands, 1)
    if sigma is None:
        clipped = np.mean([_at_limits(band) for band in bands], axis=0) > 0.5
        deviations = np.array([noise_deviation(component, clipped) for component in components])
    else:
        deviations = _shared_deviations(components, min(sigma / magnitude, 1 / _NEGLIGIBLE))
    del bands
    _shrink_components(components, deviations)
    cleaned = np.tensordot(axes, components, 1)
    cleaned += means
    cleaned *= magnitude
    layers[noisy] = _representable(cleaned, result)
    return result, float(magnitude * np.sqrt(np.mean(deviations**2)) if sigma is None else sigma)


def _checked(image: ArrayLike, sigma: float | None) -> Pixels:
    if sigma is not None and (
        isinstance(sigma, bool) or not isinstance(sigma, Real) or not 0 <= sigma < math.inf
    ):
        raise InputError(f"sigma must be a number from 0 up, in the image's units, not {sigma!r}.")
    pixels = as_image(image)
    if not (finite := np.isfinite(pixels)).all():
        row, column = np.argwhere(~finite)[0][:2]
        raise InputError(
            f"The pixel in row {row}, column {column} (counted from 0) is not a finite number. "
            "Give it a value first."
        )
    return pixels


def _is_noisy(band: Pixels, sigma: float | None) -> bool:
    """A constant band is left alone, and so is one, such as a mask, in which no noise is found."""
    if band.min() == band.max():
        return False
    clipped = _at_limits(band)
    if sigma is not None:
        return bool(band.size < 64 or not clipped.all())
    values = band.astype(np.float64)
    values /= np.abs(values).max()
    return noise_deviation(values, clipped) > _NEGLIGIBLE * float(np.ptp(values))


def _at_limits(band: Pixels) -> Pixels:
    return np.asarray((band == band.min()) | (band == band.max()))


def _band_axes(bands: Floats) -> Floats:
    _, vectors = eigenpairs(moments_of(bands.reshape(len(bands), -1).T).covariance(0))
    return np.asarray(vectors * signs(vectors))


def _shared_deviations(components: Floats, sigma: float) -> Floats:
    """Where bands repeat, as in grey saved as colour, fewer components hold the noise."""
    ranges = np.ptp(components, axis=(1, 2))
    varying = ranges > _NEGLIGIBLE * ranges.max()
    return np.where(varying, sigma / math.sqrt(varying.mean()), 0)


def _shrink_components(components: Floats, deviations: Floats) -> None:
    """In place, a few at a time."""
    ranges = np.maximum(components.max(axis=(1, 2)), -components.min(axis=(1, 2)))
    noisy = np.flatnonzero(deviations > _NEGLIGIBLE * ranges.max())
    for start in range(0, len(noisy), _BANDS_AT_ONCE):
        chosen = noisy[start : start + _BANDS_AT_ONCE]
        scale = deviations[chosen].reshape(-1, 1, 1)
        single = (ranges[chosen] < _SINGLE_PRECISION_RANGE * deviations[chosen]).all()
        scaled = (components[chosen] / scale).astype("float32" if single else "float64")
        components[chosen] = shrink(scaled) * scale


def _representable(values: Floats, like: Pixels) -> Floats:
    """Within the range of the image's own values, and whole if they are."""
    low, high = float(like.min()), float(like.max())
    if like.dtype.kind != "f":
        np.rint(values, out=values)
        # The largest 64-bit integers round up, out of their type, when they become floats.
        high = high if high <= int(like.max()) else math.nextafter(high, 0)
    return np.clip(values, low, high, out=values)
