import pytest

from eigenlens.data import memory, sources
from eigenlens.data.files import limits


@pytest.fixture
def in_small_parts(monkeypatch):
    """Small inputs take the paths of those that are too large to copy or to hold."""
    monkeypatch.setattr(memory, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(sources, "COPY_BELOW_BYTES", 0)
    for limit in ("HELD_BYTES", "HELD_WIDE_BYTES"):
        monkeypatch.setattr(limits, limit, 0)
    monkeypatch.setattr(limits, "PART_BYTES", 8192)
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 4096)
