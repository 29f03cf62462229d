"""All that a saved model holds: the model, what its control limits need, and results."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigenlens.errors import InputError
from eigenlens.model.calibration import Calibration
from eigenlens.model.record import Model
from eigenlens.model.saved import container
from eigenlens.model.saved.fields import CALIBRATION, MODEL
from eigenlens.model.saved.forms import Maybe, Reader, Record, Writer
from eigenlens.writing import PathLike


@dataclass(frozen=True, eq=False)
class Contents:
    model: Model
    calibration: Calibration | None


CONTENTS = Record(Contents, {"model": MODEL, "calibration": Maybe(CALIBRATION)})


def write_contents(path: PathLike, contents: Contents, inputs: Sequence[PathLike | None]) -> None:
    writer = Writer()
    description = CONTENTS.write(contents, writer)
    container.write(path, description, writer.arrays, inputs)


def read_contents(path: PathLike) -> Contents:
    try:
        description, arrays = container.read(path)
        contents: Contents = CONTENTS.read(description, Reader(arrays), "file")
    except container.DamageError as error:
        raise InputError(
            f"The saved model {path} is damaged: {error}. Copy it again, as a "
            "binary file, or save it anew."
        ) from error
    return contents
