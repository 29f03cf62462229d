"""The options of a fit as flags. Defaults, checks and help come from `options`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter, Token

from eigenlens.errors import InputError
from eigenlens.options import Options, ReadOptions, WeightKind
from eigenlens.words import quoted

Names = Annotated[tuple[str, ...], Parameter(consume_multiple=True, json_list=False)]

# A comma with a space after it belongs to a name, as in "mass, kg".
_LIST_COMMA = re.compile(r",(?!\s)")


def _whole(_: Any, tokens: Sequence[Token]) -> int:
    """The parser's own conversion would round 0.95 to 1."""
    text = tokens[0].value
    if not re.fullmatch(r"[+-]?\d{1,18}", text):
        hint = " For a share, use --min-share." if tokens[0].keyword == "--n-components" else ""
        raise InputError(f"{tokens[0].keyword} takes a whole number, not {quoted(text)}.{hint}")
    return int(text)


WHOLE = Parameter(converter=_whole)
ROLES = Parameter(group=Group("Columns and rows", sort_key=3))
WEIGHTS = Parameter(group=Group("Weights", sort_key=4))
READING = Parameter(group=Group("Reading the file, where a guess is wrong", sort_key=5))


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ReadFlags(ReadOptions):
    sheet: Annotated[str | None, READING] = None
    separator: Annotated[str | None, READING] = None
    decimal: Annotated[str | None, READING] = None
    encoding: Annotated[str | None, READING] = None
    header: Annotated[bool | None, READING, Parameter(negative="--no-header")] = None
    transpose: Annotated[bool, READING] = False
    scheduler: Annotated[str | None, READING] = None

    def __post_init__(self) -> None:
        """The library checks the options once they are converted."""

    def keywords(self) -> dict[str, Any]:
        """The flags as the library's options."""
        return {field.name: getattr(self, field.name) for field in fields(ReadOptions)}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True, eq=False)
class FitFlags(ReadFlags, Options):
    n_components: Annotated[int | None, WHOLE] = None
    scale: str | None = None  # type: ignore[assignment]
    center: str | None = None  # type: ignore[assignment]
    """A known mean for each variable, as 1.5,20 or as mass=1.5,length=20."""
    no_center: bool = False
    """Do not subtract the means."""
    ddof: Annotated[int, WHOLE] = Options.ddof
    id: Annotated[str | None, ROLES] = None
    no_id: Annotated[bool, ROLES] = False
    """Take no column for row labels."""
    columns: Annotated[Names, ROLES] = ()
    exclude: Annotated[Names, ROLES] = ()
    supplementary: Annotated[Names, ROLES] = ()
    categories: Annotated[Names, ROLES] = ()
    supplementary_rows: Annotated[Names, ROLES] = ()
    weights: Annotated[str | None, WEIGHTS] = None
    """The column of row weights."""
    weight_kind: Annotated[WeightKind, WEIGHTS] = Options.weight_kind
    classes: Annotated[str | None, WEIGHTS] = None
    """A column of classes to push apart."""
    within: Annotated[float, WEIGHTS] = Options.within
    pair_weights: Annotated[str | None, WEIGHTS] = None
    """inverse-distance or inverse-square, which damp outliers, or a file with an n x n matrix."""
    seed: Annotated[int, WHOLE] = Options.seed
    threads: Annotated[int | None, WHOLE] = None
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None

    def keywords(self) -> dict[str, Any]:
        options = {field.name: getattr(self, field.name) for field in fields(Options)}
        for option in ("columns", "exclude", "supplementary", "categories", "supplementary_rows"):
            options[option] = [name for text in options[option] for name in _LIST_COMMA.split(text)]
        options["columns"] = options["columns"] or None
        if self.scale and re.search(r"\d", self.scale):
            options["scale"] = _per_variable(self.scale, "--scale")
        center = (self.center or "true").lower()
        if self.no_center or center in ("true", "false"):
            options["center"] = center == "true" and not self.no_center
        else:
            options["center"] = _per_variable(self.center or "", "--center")
        if self.no_id or (self.id or "").lower() == "false":
            options["id"] = False
        if self.pair_weights and Path(self.pair_weights).suffix:
            options["pair_weights"] = _matrix_in(self.pair_weights)
        return options


def _matrix_in(path: str) -> Any:
    from eigenlens.data.files import read_array, read_matrix

    array = read_array(path, ReadOptions())
    return read_matrix(path, ReadOptions())[0] if array is None else array


def _per_variable(text: str, flag: str) -> dict[str, float] | list[float]:
    try:
        if "=" not in text:
            return [float(number) for number in text.split(",")]
        pairs = re.findall(r"(.+?)=([^,=]+)(?:,|$)", text)
        return {name.strip(): float(number) for name, number in pairs}
    except ValueError as error:
        raise InputError(
            f"{flag} takes a number for each variable, as 1.5,20 or as mass=1.5,length=20: {error}."
        ) from error
