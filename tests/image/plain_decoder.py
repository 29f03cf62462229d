"""A decoder that follows docs/compression.md in Python integers, with none of the product's code.

It shows that a stored file depends on neither BLAS nor the entropy coder's version.
"""

import struct
import zlib
from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate, pairwise, product

import numpy as np

FIRST = [*range(8), *(lead << bits for bits in range(2, 23) for lead in (2, 3)), 1 << 24]


def starting_weights(index):
    mean = Fraction((2 + index % 2) * 2 ** (index // 2), 2048)
    scale = 7 * mean + 2
    tails = [65536 * mean / (mean + 1) * (scale / (scale + low - 1)) ** 8 for low in FIRST[1:-1]]
    return [above - below for above, below in pairwise([65536, *map(int, tails), 0])]


class Stream:
    def __init__(self, data):
        self.words = list(struct.unpack(f"<{len(data) // 4}I", data))
        self.state, self.seen = 0, 0
        self.weights = [starting_weights(index) for index in range(64)]
        self.refill()

    def refill(self):
        while self.state < 1 << 32 and self.words:
            self.state = self.state << 32 | self.words.pop()

    def take(self, start, size):
        self.state = (self.state >> 24) * size + self.state % 2**24 - start
        self.refill()

    def tokens(self, index, count):
        weights = self.weights[index]
        sizes = [1 + weight * (2**24 - 50) // sum(weights) for weight in weights]
        sizes[0] += 2**24 - sum(sizes)
        starts = [0, *accumulate(sizes)]
        for _ in range(count):
            token = bisect_right(starts, self.state % 2**24) - 1
            self.take(starts[token], sizes[token])
            weights[token] += 256
            yield token

    def value(self, token):
        if token == 0:
            return 0
        size = 2**23 // (FIRST[token + 1] - FIRST[token])
        plain = self.state % 2**24 // size
        self.take(plain * size, size)
        return (FIRST[token] + plain // 2) * (-1) ** plain

    def read(self, classes):
        values = []
        while run := classes[len(values) :][: min(max(self.seen, 256), 2**18)]:
            tokens = [t for index in sorted(set(run)) for t in self.tokens(index, run.count(index))]
            order = sorted(range(len(run)), key=run.__getitem__)
            found = dict(zip(order, map(self.value, tokens), strict=True))
            values += [found[place] for place in range(len(run))]
            self.seen += len(run)
        return values


def read_basis(settings, size):
    shifts = [12 + change for change in accumulate(settings.read([20] * size))]
    used = [column for column in range(size) if shifts[column] < 13]
    classes = [45 - 2 * shifts[column] - size.bit_length() for column in used for _ in range(size)]
    basis = np.zeros((size, size), object)
    for (column, row), entry in zip(
        product(used, range(size)), settings.read(classes), strict=True
    ):
        basis[row, column] = entry << shifts[column]
    return basis


def plane_classes(own, gain):
    edged = np.pad(own, [(0, 0), (1, 1), (1, 1)])
    around = edged[:, :-2, 1:-1] + edged[:, 2:, 1:-1] + edged[:, 1:-1, :-2] + edged[:, 1:-1, 2:]
    activities = (8 * own + around + 8).ravel().tolist()
    levels = [4 * (a.bit_length() - 2) + (a >> a.bit_length() - 3) for a in activities]
    return [min(max((level + gain - 128) // 2, 0), 63) for level in levels]


def read_scores(settings, stream, components, grid):
    places = sorted(np.ndindex(components), key=lambda p: (p[0], p[1] + p[2], p[1]))
    used = accumulate(settings.read([12] * len(places)))
    places = [place for place, is_used in zip(places, used, strict=True) if is_used]
    gains = [128 + change for change in accumulate(settings.read([22] * len(places)))]
    scores, sizes, recent = np.zeros(components + grid, object), {}, {}
    for (b, u, v), gain, axes in zip(places, gains, settings.read([12] * len(places)), strict=True):
        r = recent.get(b, np.zeros(grid, int))
        near = sum(sizes.get(p, 0) for p in [(b, u - 1, v), (b, u, v - 1), (b - 1, u, v)])
        plane = np.reshape(stream.read(plane_classes(r + 32 * near, gain)), grid)
        sizes[b, u, v] = np.minimum(abs(plane), 8192)
        recent[b] = r + 16 * sizes[b, u, v] - (r + 3) // 4
        for axis in range(3):
            plane = plane.cumsum(axis) if axes >> axis & 1 else plane
        scores[b, u, v] = plane.astype(object)
    return scores


def put_masks(pixels, stored):
    frames, height, width, bands = pixels.shape
    rest = iter(stored[8 * bands :])
    for band, levels in enumerate(struct.iter_unpack("<ii", stored[: 8 * bands])):
        for frame in range(frames if levels[0] != levels[1] else 0):
            line = [0] * -(-width // 8)
            for row in range(height):
                line = [above ^ next(rest) for above in line]
                bits = "".join(f"{byte:08b}" for byte in line)[:width]
                pixels[frame, row, :, band] = [levels[int(bit)] for bit in bits]


def decode(data):
    """Frames x height x width x bands."""
    header = struct.unpack_from("<4sBBBBBHIIIIII", data)
    kind, flags, h, w, bands, frames, height, width, step, n_details, n_settings = header[2:]
    end = -4 if data[4] == 1 else -8 - int.from_bytes(data[-8:-4], "little")
    start = 35 + n_details
    settings, stream = Stream(data[start:][:n_settings]), Stream(data[start + n_settings : end])
    components = (bands, 1, h * w) if flags & 4 else (bands, h, w)
    grid = frames, -(-height // h), -(-width // w)
    means = settings.read([36] * bands)
    bases = [read_basis(settings, size) for size in components]
    values = read_scores(settings, stream, components, grid) * step
    for axis, bits in (2, 12), (1, 12), (0, 20):
        values = np.moveaxis(np.tensordot(bases[axis], values, (1, axis)), 0, axis)
        values = np.frompyfunc(lambda value, bits: round(Fraction(value, 2**bits)), 2, 1)(
            values, bits
        )
    pixels = values.reshape(bands, h, w, *grid).transpose(3, 4, 1, 5, 2, 0) + means
    pixels = pixels.reshape(frames, grid[1] * h, grid[2] * w, bands)[:, :height, :width]
    if data[4] == 2:
        put_masks(pixels, zlib.decompress(data[end:-8]))
    limits = np.iinfo(["u1", "i1", "u2", "i2", "u2", "i2"][kind])
    return pixels.astype(int).clip(limits.min, limits.max)
