import re

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, ImageSequence

from eigenlens.errors import InputError
from eigenlens.image import compress, denoise
from eigenlens.methods.image.files.jobs import compress_file, decompress_file, denoise_file
from tests.image.scenes import photo, psnr, scene

COLOUR = photo(20, 28, 3)
DEEP = (scene(20, 28, 4) * 257.3).astype(np.uint16)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def round_trip(tmp_path):
    """Compress without loss and decompress; gives all that the two jobs said."""

    def run(source, target, frames=False):
        lines = compress_file(tmp_path / source, tmp_path / "kept.eig", np.inf, frames)
        return "\n".join(lines + decompress_file(tmp_path / "kept.eig", tmp_path / target))

    return run


def pixels(name, mode=None):
    with Image.open(name) as image:
        return np.asarray(image.convert(mode) if mode else image)


def test_the_true_size_and_psnr_are_reported_even_when_the_file_grows(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    Image.fromarray(noise).save("noise.jpg")
    text = "\n".join(compress_file(tmp_path / "noise.jpg", tmp_path / "noise.eig", 40, False))
    decompress_file(tmp_path / "noise.eig", tmp_path / "back.png")
    assert f"Size: {(tmp_path / 'noise.eig').stat().st_size} bytes" in text
    assert "it grew" in text
    assert f"{psnr(pixels('noise.jpg'), pixels('back.png')):.2f} dB" in text


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.tif", "in.webp", "palette.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_come_out_upright(round_trip, name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    image = Image.fromarray(COLOUR).convert("P" if name == "palette.tif" else "RGB")
    image.save(name, exif=exif)
    image.save(f"plain-{name}")
    expected = Image.fromarray(pixels(f"plain-{name}", "RGB"))
    expected.getexif()[274] = orientation
    round_trip(name, "out.png")
    with Image.open("out.png") as result:
        assert np.array_equal(ImageOps.exif_transpose(result), ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.webp"])
def test_profile_and_exif_are_kept(round_trip, name):
    exif = Image.Exif()
    exif[271] = "a camera"
    Image.fromarray(COLOUR).save("in.jpg", icc_profile=PROFILE, exif=exif)
    round_trip("in.jpg", name)
    with Image.open(name) as result:
        assert (result.info["icc_profile"], result.getexif()[271]) == (PROFILE, "a camera")


def test_tiff_keeps_profile_and_resolution_and_names_what_it_does_not(round_trip):
    tags = {"iccprofile": PROFILE, "resolution": (300, 150), "description": "lot 7"}
    tifffile.imwrite("in.tif", COLOUR, metadata=None, **tags)
    assert "ImageDescription" in round_trip("in.tif", "out.tif")
    with Image.open("out.tif") as result:
        assert (result.info["icc_profile"], result.info["dpi"]) == (PROFILE, (300, 150))
    assert "does not keep the colour profile" in round_trip("in.tif", "out.bmp")


@pytest.mark.parametrize("name", ["in.png", "in.gif", "in.tif", "in.bmp"])
@pytest.mark.parametrize("mode", ["P", "1"])
def test_palettes_and_bitmaps_give_their_colours(round_trip, name, mode):
    Image.fromarray(COLOUR).convert(mode).save(name)
    round_trip(name, "out.png")
    assert np.array_equal(pixels("out.png", "RGB"), pixels(name, "RGB"))


@pytest.mark.parametrize(("mode", "key"), [("P", 0), ("L", 110), ("RGB", (110, 110, 110))])
def test_a_transparent_colour_becomes_alpha(round_trip, mode, key):
    image = Image.fromarray(COLOUR)
    (image.quantize() if mode == "P" else image.convert(mode)).save("in.png", transparency=key)
    round_trip("in.png", "out.png")
    assert pixels("out.png")[..., -1].min() == 0
    assert np.array_equal(pixels("out.png", "RGBA"), pixels("in.png", "RGBA"))


@pytest.mark.parametrize("name", ["in.jpg", "in.tif"])
def test_cmyk_stays_cmyk(round_trip, name):
    Image.fromarray(COLOUR).convert("CMYK").save(name)
    round_trip(name, "out.tif")
    assert np.array_equal(pixels("out.tif", "RGB"), pixels(name, "RGB"))
    with pytest.raises(InputError, match="CMYK"):
        round_trip(name, "out.png")


@pytest.mark.parametrize("bands", [0, slice(2), slice(3), slice(4)])
def test_sixteen_bits_are_kept(round_trip, tmp_path, bands):
    image = np.ascontiguousarray(DEEP[..., bands])
    (tmp_path / "in.png").write_bytes(imagecodecs.png_encode(image))
    round_trip("in.png", "out.tif")
    round_trip("out.tif", "out.png")
    assert np.array_equal(tifffile.imread("out.tif"), image)
    assert np.array_equal(imagecodecs.png_decode((tmp_path / "out.png").read_bytes()), image)


def test_deep_pnm_is_read_whole_or_refused(round_trip, tmp_path):
    (tmp_path / "in.pgm").write_bytes(b"P5 28 20 65535\n" + DEEP[..., 0].astype(">u2").tobytes())
    round_trip("in.pgm", "out.npy")
    assert np.array_equal(np.load("out.npy"), DEEP[..., 0])
    (tmp_path / "in.ppm").write_bytes(b"P6 28 20 65535\n" + DEEP[..., :3].astype(">u2").tobytes())
    with pytest.raises(InputError, match="16-bit colours"):
        round_trip("in.ppm", "out.npy")


def test_a_tiff_whose_zero_is_white_looks_the_same_afterwards(round_trip):
    tifffile.imwrite("in.tif", DEEP[..., 0], photometric="miniswhite")
    round_trip("in.tif", "out.png")
    assert np.array_equal(pixels("out.png"), 65535 - DEEP[..., 0])


def test_planar_compressed_tiff_of_many_bands(round_trip):
    image = (scene(20, 28, 7) * 200).astype(np.uint16)
    layout = {"photometric": "minisblack", "planarconfig": "separate", "compression": "lzw"}
    tifffile.imwrite("in.tif", np.moveaxis(image, 2, 0), **layout)
    round_trip("in.tif", "out.tif")
    assert np.array_equal(tifffile.imread("out.tif"), image)


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_every_frame_is_kept(round_trip, suffix, mode):
    def frames(name):
        with Image.open(name) as image:
            every = ImageSequence.Iterator(image)
            return [(f.convert("RGB").tobytes(), f.info.get("duration")) for f in every]

    small = [Image.fromarray(photo(12, 3, 3, seed)).convert(mode) for seed in range(3)]
    small[0].save(f"in.{suffix}", append_images=small[1:], duration=[50, 70, 90], lossless=True)
    assert "3 frames of 3 x 12" in round_trip(f"in.{suffix}", f"out.{suffix}")
    assert frames(f"out.{suffix}") == frames(f"in.{suffix}")
    with pytest.raises(InputError, match="3 frames"):
        round_trip(f"in.{suffix}", "out.jpg")


@pytest.mark.parametrize("bands", [1, 3])
def test_nearly_clear_pixels_stay_clear_in_a_gif(round_trip, bands):
    opaque = photo(20, 28) > 120
    np.save("in.npy", np.dstack([COLOUR[..., :bands], np.where(opaque, 252, 3).astype(np.uint8)]))
    round_trip("in.npy", "out.gif")
    assert np.array_equal(pixels("out.gif", "RGBA")[..., 3], 255 * opaque)


def test_pages_of_different_sizes_are_refused(round_trip):
    for size in 8, 9:
        tifffile.imwrite("in.tif", photo(size, size), append=True)
    with pytest.raises(InputError, match="differ in size"):
        round_trip("in.tif", "out.tif")


def test_what_the_output_format_changes_is_said(round_trip):
    np.save("in.npy", np.stack([photo(9, 9)] * 2 + [photo(9, 9, seed=1)]))
    assert "leaving 2 of 3" in round_trip("in.npy", "out.gif", frames=True)
    np.save("in.npy", COLOUR)
    assert "changed the pixels further" in round_trip("in.npy", "out.jpg")


def test_bytes_from_the_library_decompress_as_a_file(tmp_path):
    (tmp_path / "in.eig").write_bytes(compress(COLOUR, np.inf))
    decompress_file(tmp_path / "in.eig", tmp_path / "out.png")
    assert np.array_equal(pixels("out.png"), COLOUR)


def test_denoising_a_file_leaves_its_alpha_alone(tmp_path):
    noise = np.random.default_rng(0).normal(0, 10, (60, 60, 4))
    image = (scene(60, 60, 4) + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(image).save("in.png")
    lines = denoise_file(tmp_path / "in.png", tmp_path / "out.png", None, False)
    assert float(re.search(r"sigma ([\d.]+), estimated", lines[1])[1]) == pytest.approx(10, abs=1)
    assert np.array_equal(pixels("out.png"), np.dstack([denoise(image[..., :3]), image[..., 3]]))


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("in.png", "in.png", "it is the input"),
        ("in.png", "link.png", "it is the input"),
        ("in.png", "out.xyz", "Cannot tell the format"),
        ("in.png", "absent/out.png", "does not exist"),
        ("absent.png", "old.png", "No such file"),
        ("cut.png", "old.png", "as an image"),
        ("cut.tif", "old.png", "as an image"),
        ("old.png", "out.png", "as an image"),
    ],
)
def test_a_refused_job_changes_no_file(tmp_path, source, target, message):
    for suffix in "png", "tif":
        Image.fromarray(COLOUR).save(f"in.{suffix}")
        (tmp_path / f"cut.{suffix}").write_bytes((tmp_path / f"in.{suffix}").read_bytes()[:300])
    (tmp_path / "old.png").write_text("earlier work")
    (tmp_path / "link.png").symlink_to("in.png")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        denoise_file(tmp_path / source, tmp_path / target, None, False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
