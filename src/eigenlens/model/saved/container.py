"""The file: a line with the format's version, a line of JSON, the arrays' bytes and a checksum."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from eigenlens.data.capacity import require_memory
from eigenlens.errors import InputError
from eigenlens.writing import PathLike, check_target, whole_file

VERSION = 1
LARGEST_DESCRIPTION = 64 * 2**20
CHECKSUM_BYTES = 4
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta")

_FIRST_LINE = re.compile(rb"eigenlens model ([1-9]\d{0,8}) (\d{1,18}) (\d{1,18})\n")


class DamageError(Exception):
    """What is wrong with a file that began as a saved model does."""


def check_model_file(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """A model may have any name but that of a table, which a slip would otherwise destroy."""
    target = check_target(path, inputs)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
    if target.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(
            f"Cannot write {path}: a saved model is not a {target.suffix} file. "
            f"Call it {target.stem}.eigenlens."
        )


def write(
    path: PathLike, description: Any, arrays: Sequence[Any], inputs: Sequence[PathLike | None]
) -> None:
    """`arrays` are buffers of bytes, which `description` refers to by their offsets."""
    check_model_file(path, inputs)
    text = json.dumps(description, allow_nan=False, separators=(",", ":")).encode() + b"\n"
    if len(text) > LARGEST_DESCRIPTION:
        raise InputError(
            f"Cannot write {path}: the names in a saved model may take up to "
            f"{LARGEST_DESCRIPTION >> 20} MB. Give the columns shorter ones."
        )
    first = f"eigenlens model {VERSION} {len(text)} {sum(map(len, arrays))}\n".encode()
    with whole_file(path, inputs) as draft, draft.open("wb") as file:
        checksum = 0
        for part in (first, text, *arrays):
            file.write(part)
            checksum = zlib.crc32(part, checksum)
        file.write(checksum.to_bytes(CHECKSUM_BYTES, "little"))
        # Otherwise a power cut could leave the new name on an empty file.
        file.flush()
        os.fsync(file.fileno())


def read(path: PathLike) -> tuple[Any, bytes]:
    """The description and the arrays' bytes, once they are known to be as they were written."""
    source = Path(path).expanduser()
    try:
        if source.exists() and not source.is_file():
            raise InputError(f"{path} is not a file. Give the file that save or --save wrote.")
        with source.open("rb") as file:
            text, arrays = _parts(file, path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    try:
        return json.loads(text), arrays
    except (ValueError, RecursionError) as error:
        raise DamageError("its description is not JSON") from error


def _parts(file: BinaryIO, path: PathLike) -> tuple[bytes, bytes]:
    first = file.readline(80)
    # Whatever else a later format changes, it begins with these words and its version.
    version = re.match(rb"eigenlens model (\d{1,9})\b", first)
    if version is None:
        raise InputError(
            f"{path} is not a saved Eigenlens model. Give the file that save or --save wrote."
        )
    if int(version[1]) > VERSION:
        raise InputError(
            f"{path} has format version {int(version[1])}, but this Eigenlens reads up to version "
            f"{VERSION}. Install a newer Eigenlens."
        )
    sizes = _FIRST_LINE.fullmatch(first)
    if sizes is None:
        raise DamageError("its first line is incomplete")
    text_bytes, array_bytes = int(sizes[2]), int(sizes[3])
    expected = len(first) + text_bytes + array_bytes + CHECKSUM_BYTES
    found = os.fstat(file.fileno()).st_size
    if found != expected:
        raise DamageError(f"it has {found:,} bytes instead of {expected:,}")
    if text_bytes > LARGEST_DESCRIPTION:
        raise DamageError(f"its description is over {LARGEST_DESCRIPTION >> 20} MB")
    require_memory(2 * array_bytes, f"Loading {path}", "Load it on a larger machine.")
    text, arrays = file.read(text_bytes), file.read(array_bytes)
    if zlib.crc32(arrays, zlib.crc32(first + text)) != int.from_bytes(file.read(), "little"):
        raise DamageError("its checksum does not match")
    return text, arrays
