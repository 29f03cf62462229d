"""Synthetic pictures, and the PSNR worked out apart from the product."""

import numpy as np


def scene(height=96, width=80, bands=None, seed=0):
    """Smooth shading, stripes and a sharp disc, in 0..255."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    disc = np.hypot(y - 0.4 * height, x - 0.6 * width) < 0.25 * max(height, width)
    parts = np.stack([np.sin(x / 17 + y / 29), np.sin(x / 2 + y / 5) * (y > height / 2), disc], -1)
    image = 110 + parts @ random.uniform(20, 45, (3, bands or 1))
    return image if bands else image[..., 0]


def photo(*arguments, **options):
    return scene(*arguments, **options).round().astype(np.uint8)


def psnr(image, copy, peak=255):
    error = np.mean((image.astype(float) - copy.astype(float)) ** 2)
    return 10 * np.log10(peak**2 / error) if error else np.inf
