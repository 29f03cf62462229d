"""Every option of a fit, with its default, its check and its help text."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Integral, Real
from typing import Any, Literal, Self, TypeAliasType, get_args

from eigenlens.errors import InputError
from eigenlens.words import suggestion

type Rule = Literal[
    "auto", "parallel", "variance", "kaiser", "elbow", "broken-stick", "majority", "all"
]
type NamedScale = Literal["standard", "none", "pareto"]
type MissingMethod = Literal["em", "nipals", "pairwise", "drop", "mean", "error"]
type WeightKind = Literal["relative", "frequency"]
type NamedPairWeights = Literal["inverse-distance", "inverse-square"]
type RotationMethod = Literal["varimax", "quartimax", "promax", "oblimin"]
type Linkage = Literal["ward", "single", "complete", "average", "centroid"]
type ClusterSpace = Literal["scores", "data"]

type PerVariable = Mapping[Any, float] | Iterable[float]
type Names = Iterable[Hashable] | Hashable

DEFAULT_MIN_SHARE = 0.8


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrides for what is otherwise found out from a file."""

    sheet: str | int | None = None
    """The workbook sheet to read: its name, or its number from 1."""
    separator: str | None = None
    """The character between the cells of a text file."""
    decimal: str | None = None
    """The decimal mark: a point or a comma."""
    encoding: str | None = None
    """The encoding of a text file, such as utf-8 or cp1251."""
    header: bool | None = None
    """Whether the table's first row holds the names of the columns."""
    transpose: bool = False
    """The variables are in rows."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then read the file or folder."""

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.header is not None:
            check_flag("header", self.header)
        check_flag("transpose", self.transpose)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        known = cls.__dataclass_fields__
        for name in keywords.keys() - known.keys():
            raise InputError(f"There is no option {name!r}. {suggestion(name, known)}")
        # NumPy's True is not Python's.
        flags = {name: bool(v) for name, v in keywords.items() if type(v).__name__ == "bool"}
        return cls(**{**keywords, **flags})


@dataclass(frozen=True, kw_only=True, eq=False)
class Options(ReadOptions):
    """What to analyse, and how."""

    n_components: int | None = None
    """How many components to keep. When absent, the retention rule chooses."""
    retain: Rule = "auto"
    """The rule that chooses the number of components."""
    min_share: float | None = None
    """The share of variance to reach, 0.8 unless given. Giving it selects the variance rule."""
    scale: NamedScale | PerVariable | None = None
    """standard (correlation, the default), none (covariance, the default for sparse data),
    pareto, or a divisor for each variable, such as its precision or tolerance."""
    center: bool | PerVariable = True
    """Whether to subtract the means, or a known mean for each variable."""
    ddof: int = 1
    """Variances divide by n - ddof. FactoMineR and SPAD use 0."""
    id: Hashable | Literal[False] | None = None
    """The column of row labels, or false for none. Found when absent."""
    columns: Names | None = None
    """The variables to analyse. All numeric columns when absent."""
    exclude: Names = ()
    """Columns to leave out."""
    supplementary: Names = ()
    """More columns, numeric or categorical, shown on the components but not fitted."""
    categories: Names = ()
    """Columns shown as supplementary categories even if they hold numbers, such as class codes."""
    supplementary_rows: Names = ()
    """Labels of rows shown on the components but not fitted."""
    missing: MissingMethod = "em"
    """How to treat empty cells."""
    weights: Hashable | Iterable[float] | None = None
    """The column of row weights. The library also takes the weights themselves."""
    weight_kind: WeightKind = "relative"
    """Frequency weights are the same as repeating the rows."""
    classes: Hashable | Iterable[Hashable] | None = None
    """A column of classes to push apart. The library also takes the classes themselves."""
    within: float = 0.0
    """The weight of a pair of rows from one class. Other pairs weigh 1."""
    pair_weights: NamedPairWeights | Any = None
    """inverse-distance or inverse-square, which damp outliers, or an n x n matrix of weights."""
    seed: int = 0
    """The seed of everything random."""
    threads: int | None = None
    """How many threads to use. All cores when absent."""
    progress: bool | None = None
    """Whether long work shows a progress bar. When absent, it does on a terminal."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_retention()
        self._check_pairs()
        if isinstance(self.scale, str | bool):
            check_choice("scale", self.scale, NamedScale)
        if isinstance(self.center, str) or not isinstance(self.center, Iterable):
            check_flag("center", self.center)
        if not isinstance(self.ddof, Real) or self.ddof not in (0, 1):
            raise InputError(f"ddof must be 0 or 1, not {self.ddof!r}.")
        check_choice("missing", self.missing, MissingMethod)
        check_choice("weight_kind", self.weight_kind, WeightKind)
        check_whole("seed", self.seed, least=0)
        if self.threads is not None:
            check_whole("threads", self.threads)

    def _check_retention(self) -> None:
        check_choice("retain", self.retain, Rule)
        if self.n_components is not None:
            check_whole("n_components", self.n_components, hint="For a share, use min_share.")
            if self.retain != "auto" or self.min_share is not None:
                raise InputError(
                    "n_components fixes the number of components, so retain and min_share "
                    "have nothing to choose. Give one or the other."
                )
        if self.min_share is not None:
            check_fraction("min_share", self.min_share, up_to_one=True)
            if self.retain not in ("auto", "variance", "majority"):
                raise InputError(
                    f"min_share belongs to the 'variance' rule, but retain is {self.retain!r}. "
                    "Give one or the other."
                )

    def _check_pairs(self) -> None:
        if isinstance(self.pair_weights, str):
            check_choice("pair_weights", self.pair_weights, NamedPairWeights)
        if self.classes is not None and self.pair_weights is not None:
            raise InputError("classes and pair_weights both weight the pairs. Give one of them.")
        if not isinstance(self.within, Real) or not 0 <= self.within < float("inf"):
            raise InputError(f"within must be a number from 0 up, not {self.within!r}.")
        if self.within and self.classes is None:
            raise InputError("within weights pairs from one class, so it needs classes.")

    @property
    def rule(self) -> Rule:
        """The retention rule in force."""
        return "variance" if self.retain == "auto" and self.min_share else self.retain


def as_names(names: Names | None) -> list[Hashable]:
    """An option that takes one name or several, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def is_name(value: object, of_text: bool = False) -> bool:
    """Whether an option names a column, rather than giving a value for each row.

    Unless the values may be text, a tuple that has some is a name of several levels.
    """
    if isinstance(value, tuple) and not of_text:
        return any(isinstance(level, str) for level in value)
    return isinstance(value, str | Real | date)


def check_choice(option: str, value: object, choices: tuple[object, ...] | TypeAliasType) -> None:
    """`choices` may be the alias of a Literal."""
    if isinstance(choices, TypeAliasType):
        choices = get_args(choices.__value__)
    if not isinstance(value, Hashable) or value not in choices:
        raise InputError(f"{option} cannot be {value!r}. {suggestion(value, choices)}")


def check_flag(option: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{option} must be True or False, not {value!r}.")


def check_whole(option: str, value: object, least: int = 1, hint: str = "") -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        message = f"{option} must be a whole number from {least} up, not {value!r}. {hint}"
        raise InputError(message.strip())


def check_fraction(option: str, value: object, up_to_one: bool = False) -> None:
    if not isinstance(value, Real) or not (0 < float(value) < 1 or (up_to_one and value == 1)):
        raise InputError(f"{option} must be a fraction between 0 and 1, not {value!r}.")
