"""Getting at a file's bytes: checking the path, and spooling what cannot be read twice."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from eigenlens.data.files import limits
from eigenlens.data.stamp import Stamp
from eigenlens.errors import InputError
from eigenlens.words import quoted, shortened
from eigenlens.writing import PathLike

_SIGNATURES = {
    b"PAR1": "parquet",
    b"ARROW1": "feather",
    b"FEA1": "feather",
    b"\x93NUMPY": "npy",
    b"%%MatrixMarket": "mtx",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_PACKERS = {
    b"\x1f\x8b": "gzip",
    rb"BZh\d1AY&SY": "bz2",
    b"\xfd7zXZ": "lzma",
    # pzstd starts with a skippable frame.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": "zstd",
}
_SUFFIXES = {".dta": "dta", ".parquet": "parquet", ".feather": "feather", ".npy": "npy"}


@dataclass(frozen=True)
class Opened:
    """A file as it was when it was opened."""

    name: Path
    """What the user called it."""
    path: Path
    """Where its bytes are, unpacked."""
    format: str
    stamp: Stamp

    @classmethod
    def of(cls, name: Path, path: Path, format: str) -> Opened:
        return cls(name, path.absolute(), format, Stamp.of(path))

    @property
    def size(self) -> int:
        return self.stamp.size

    def read(self, start: int, stop: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Around a later read. A change explains any other error, so it takes that one's place."""
        try:
            yield
        finally:
            self.stamp.verify(self.path, self.name)


@contextmanager
def reading(name: Path, what: str) -> Iterator[None]:
    """Around a library's reader. Each has its own errors for a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        reason = shortened(" ".join(str(error).split()), 120)
        raise InputError(
            f"{quoted(name.name)} cannot be read as {what} ({reason}). "
            "It may be damaged or cut short: save or copy it again."
        ) from error


def open_file(given: PathLike, unpack: bool = True) -> Opened:
    """Find a file's format, by its first bytes. Unless `unpack`, only those are unpacked."""
    name = Path(given).expanduser()
    try:
        if os.fspath(given) == "-":
            name, path = Path("standard input"), _spool_stream(sys.stdin.buffer)
        elif name.is_dir():
            return Opened.of(name, name, "folder")
        else:
            path = name if name.is_file() else _spool_pipe(name)
        with path.open("rb") as file:
            start = file.read(16)
    except FileNotFoundError:
        raise InputError(f"There is no file {str(name)!r}. Check the name and folder.") from None
    except OSError as error:
        raise InputError(f"{str(name)!r} cannot be opened: {error.strerror}.") from error
    if module := next((_PACKERS[mark] for mark in _PACKERS if re.match(mark, start)), None):
        with reading(name, module), import_module(f"compression.{module}").open(path) as packed:
            start = packed.read(16)
            if unpack:
                blocks = _blocks(start, packed)
                path = spool(_in_lines(blocks) if _format(start, name) == "text" else blocks)
    if not start:
        raise empty_file(name)
    return Opened.of(name, path, _format(start, name))


def _format(start: bytes, name: Path) -> str:
    if start.startswith(b"eigenlens model "):
        raise InputError(
            f"{str(name)!r} is a saved model, not a table. Score rows with it by "
            "eigenlens apply MODEL DATA, or open it with eigenlens.load."
        )
    known = (format for mark, format in _SIGNATURES.items() if start.startswith(mark))
    return next(known, _SUFFIXES.get(name.suffix.lower(), "text"))


def _blocks(start: bytes, stream: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
    yield start
    yield from iter(partial(stream.read, limits.MEGABYTE), b"")


def spool(blocks: Iterable[bytes]) -> Path:
    """Write to a private temporary file, which is removed when the process ends."""
    handle, name = tempfile.mkstemp(dir=_spool_folder())
    with os.fdopen(handle, "wb") as file:
        file.writelines(blocks)
    return Path(name)


def _in_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Stops an endless line before it fills the disk."""
    unbroken = 0
    for block in blocks:
        unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
        if unbroken > limits.LONGEST_LINE:
            raise line_too_long()
        yield block


def empty_file(name: Path) -> InputError:
    return InputError(f"{quoted(name.name)} is empty. Check that it was saved in full.")


def line_too_long() -> InputError:
    return InputError(
        f"A line is longer than the limit of {limits.LONGEST_LINE // limits.MEGABYTE} MB. "
        "Check that the file is a table, or save the data as .npy or Parquet."
    )


@cache
def _spool_folder() -> str:
    folder = tempfile.mkdtemp(prefix="eigenlens-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def _spool_stream(stream: IO[bytes]) -> Path:
    """Cached, because `read_array` looks first and a stream can be read only once."""
    return spool(_blocks(b"", stream))


_pipes: dict[tuple[Path, int], Path] = {}


def _spool_pipe(name: Path) -> Path:
    """For a shell's <(command), and the like."""
    key = (name, name.stat().st_ino)
    if key not in _pipes:
        with name.open("rb") as stream:
            _pipes[key] = spool(_blocks(b"", stream))
    return _pipes[key]
