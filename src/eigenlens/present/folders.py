"""Writing several files into a folder: all of them or none."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eigenlens.errors import InputError
from eigenlens.writing import PathLike, check_target


def check_file(path: PathLike, inputs: Sequence[PathLike | None], *suffixes: str) -> Path:
    target = check_target(path, inputs)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
    if target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: the name must end in {' or '.join(suffixes)}.")
    return target


def check_folder(path: PathLike, inputs: Sequence[PathLike | None]) -> Path:
    target = check_target(path, inputs)
    if target.exists() and not target.is_dir():
        raise InputError(f"Cannot write into {path}: it is a file. Give a folder's name.")
    return target


@contextmanager
def whole_folder(
    path: PathLike, names: Iterable[str], inputs: Sequence[PathLike | None]
) -> Iterator[Path]:
    """Give a draft folder, whose files move to `path` only if the block succeeds.

    `names` are the files to come. Other files in an existing folder stay.
    """
    target = check_folder(path, inputs).resolve()
    for name in names if target.exists() else ():
        check_file(target / name, inputs, Path(name).suffix)
    draft = (target if target.exists() else target.parent) / f".eigenlens-{os.urandom(6).hex()}"
    try:
        draft.mkdir()
        yield draft
        if target.exists():
            for file in draft.iterdir():
                file.replace(target / file.name)
        else:
            draft.rename(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
