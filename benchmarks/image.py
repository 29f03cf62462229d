"""Compression beside JPEG and WebP, and denoising beside non-local means.

`python -m benchmarks image` gives times, and `python -m benchmarks.image sizes` or `gains` quality.
"""

import argparse
import io
from functools import partial

import numpy as np
from PIL import Image
from skimage import data
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import denoise_nl_means

import eigenlens as el
from benchmarks.measure import Case, Contest

SIGMA = 20.0
TUNED = ["camera", "brick", "coins", "text", "clock", "cell", "astronaut", "coffee"]
HELD_OUT = ["moon", "grass", "gravel", "page"]
HELD_OUT += ["chelsea", "immunohistochemistry", "stereo_motorcycle", "rocket"]


def photograph(name):
    image = getattr(data, name)()
    return image[0] if isinstance(image, tuple) else image


def psnr(image, copy):
    return peak_signal_noise_ratio(image.astype(float), copy.astype(float), data_range=255)


def through_pillow(image, kind):
    """The size of the file at quality 75, and its PSNR."""
    file, original = io.BytesIO(), Image.fromarray(image)
    original.save(file, kind, quality=75)
    return file.tell(), psnr(image, np.asarray(Image.open(file).convert(original.mode)))


def size_ratio(image, kind):
    size, quality = through_pillow(image, kind)
    compressed = el.image.compress(image, quality)
    assert psnr(image, el.image.decompress(compressed)) >= quality
    return len(compressed) / size


def noisy(image):
    return image + SIGMA * np.random.default_rng(1).standard_normal(image.shape)


def non_local_means(image):
    channels = -1 if image.ndim == 3 else None
    return denoise_nl_means(image, 7, 11, 0.6 * SIGMA, sigma=SIGMA, channel_axis=channels)


def sizes(image):
    return [size_ratio(image, "JPEG"), size_ratio(image, "WEBP")]


def gains(image):
    spoiled = noisy(image)
    peer = psnr(image, non_local_means(spoiled))
    return [psnr(image, el.image.denoise(spoiled, sigma)) - peer for sigma in (SIGMA, None)]


def twelve_megapixels():
    """A mosaic of photographs, each at its own full detail, off the grid of the blocks."""
    names = ["astronaut", "coffee", "immunohistochemistry", "stereo_motorcycle", "rocket"]
    row = np.hstack([photograph(name)[:397, :501] for name in names * 2])
    rows = [np.roll(row, 333 * index, axis=1) for index in range(8)]
    return np.ascontiguousarray(np.vstack(rows)[:3000, :4000])


def denoising(name):
    image = noisy(photograph(name))
    return Contest(partial(el.image.denoise, image, SIGMA), [partial(non_local_means, image)])


def compressing():
    image = twelve_megapixels()
    save = partial(Image.fromarray(image).save, format="WEBP", quality=75)
    return Contest(partial(el.image.compress, image), [lambda: save(io.BytesIO())])


def decompressing():
    image, file = twelve_megapixels(), io.BytesIO()
    Image.fromarray(image).save(file, "WEBP", quality=75)
    ours = partial(el.image.decompress, el.image.compress(image))
    return Contest(ours, [lambda: Image.open(file).load()])


CASES = [
    Case("denoise 512 x 512 grey; non-local means", 0.5, partial(denoising, "camera")),
    Case("denoise 300 x 451 colour; non-local means", 0.5, partial(denoising, "chelsea")),
    Case("compress 12 megapixels, colour; WebP", None, compressing),
    Case("decompress 12 megapixels, colour; WebP", None, decompressing),
]

TABLES = {
    "sizes": (sizes, ["size / JPEG's", "size / WebP's"]),
    "gains": (gains, ["dB, sigma given", "dB, estimated"]),
}


def print_table(figures, headings):
    def line(label, cells):
        print(f"{label:<32}" + "".join(f"{cell:>18}" for cell in cells), flush=True)

    line("photograph", headings)
    groups = {}
    for name in TUNED + HELD_OUT:
        image = photograph(name)
        row = figures(image)
        line(name, [f"{figure:.3f}" for figure in row])
        kind = "colour" if image.ndim == 3 else "grey"
        for group in [kind] + [f"{kind}, not used for tuning"] * (name in HELD_OUT):
            groups.setdefault(group, []).append(row)
    for group, rows in sorted(groups.items()):
        line(f"mean {group}", [f"{figure:.3f}" for figure in np.mean(rows, axis=0)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.image", description=__doc__)
    parser.add_argument("table", choices=TABLES)
    print_table(*TABLES[parser.parse_args().table])
