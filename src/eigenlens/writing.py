"""Writing a file whole or not at all, and never over the data it came from."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eigenlens.errors import InputError

type PathLike = str | os.PathLike[str]


def check_target(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    target = Path(path).expanduser()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    for source in inputs:
        found = Path(source).expanduser() if source else None
        if found and target.exists() and found.exists() and target.samefile(found):
            raise InputError(f"Cannot write {path}: it is the input. Choose another name.")
    return target


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """Give a draft path to write to, which becomes `path` only if the block succeeds."""
    target = check_target(path, inputs).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Give a file's name.")
    draft = target.with_name(f".eigenlens-{os.urandom(6).hex()}{target.suffix}")
    try:
        draft.touch(target.stat().st_mode if target.exists() else 0o666)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
