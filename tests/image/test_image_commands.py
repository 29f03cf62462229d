import numpy as np
from PIL import Image

import eigenlens as el
from eigenlens.cli import main
from tests.image.scenes import photo, psnr


def test_the_commands_give_what_the_library_does(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    image = photo(40, 50, 3)
    Image.fromarray(image).save("in.png")
    assert main(["image", "compress", "in.png", "in.eig", "--psnr", "41"]) == 0
    assert (tmp_path / "in.eig").read_bytes() == el.image.compress(image, 41)
    assert "PSNR after decoding: 41." in capsys.readouterr().out
    assert main(["image", "decompress", "in.eig", "back.npy"]) == 0
    assert psnr(image, np.load("back.npy")) >= 41
    assert main(["image", "denoise", "in.png", "clean.npy", "--sigma", "5"]) == 0
    assert np.array_equal(np.load("clean.npy"), el.image.denoise(image, 5))


def test_a_damaged_file_ends_with_status_2_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.eig").write_bytes(el.image.compress(photo())[:-9])
    assert main(["image", "decompress", "cut.eig", "back.png"]) == 2
    assert "damaged" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["cut.eig"]
