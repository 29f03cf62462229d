import pytest

from eigenlens.data.files import limits, read_table
from eigenlens.options import ReadOptions


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it as a table."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read


@pytest.fixture
def small_limits(monkeypatch):
    """Make files of a few kilobytes take the routes of large ones."""
    for name, size in [("SAMPLE", 2000), ("PART", 3000), ("HELD", 5000), ("HELD_WIDE", 5000)]:
        monkeypatch.setattr(limits, f"{name}_BYTES", size)
