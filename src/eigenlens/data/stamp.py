"""Noticing that a file has changed between two reads."""

from dataclasses import dataclass
from pathlib import Path

from eigenlens.errors import InputError
from eigenlens.words import quoted


@dataclass(frozen=True)
class Stamp:
    """Without the inode, which may differ among the machines of a cluster."""

    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> Stamp:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)

    def verify(self, path: Path, name: Path) -> None:
        """`name` is what the user calls the file."""
        if not path.exists() or Stamp.of(path) != self:
            raise InputError(
                f"{quoted(name)} has changed since it was opened. Run the analysis again."
            )
