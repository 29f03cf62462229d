"""Getting from the rows as given to moments that are finite."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from eigenlens.arrays import Floats, Indices, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.census import Census, take_census
from eigenlens.data.dataset import Dataset
from eigenlens.data.long_integers import refuse_rounding
from eigenlens.data.moments import Moments
from eigenlens.data.source import Source
from eigenlens.data.survey import Survey, survey
from eigenlens.errors import InputError
from eigenlens.fitting.missing.notes import gap_notes, unpaired_notes
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.fitting.missing.treatment import Treatment, treat
from eigenlens.fitting.pairs.classes import ClassMoments
from eigenlens.options import MissingMethod, Options
from eigenlens.spectrum.choose import starts_with_matrix
from eigenlens.spectrum.covariance import blocked_for_matrix
from eigenlens.words import counted, named, quoted

# Values beyond this, or its inverse, are rescaled before they are squared.
SAFE_MAGNITUDE = 1e100


@dataclass(frozen=True, eq=False)
class Screened:
    survey: Survey
    """The first pass, over the dataset as given."""
    moments: Moments
    columns: Indices
    """The dataset's variables that are left."""
    shown: Source
    """The rows that get results, in original units."""
    fitted: Source
    """The rows that `moments` sum, each variable divided by its `unit`. See `complete`."""
    unit: Floats | float = 1.0
    set_aside: dict[int, float] = field(default_factory=dict)
    """For each other variable, its constant value, or NaN if it is empty."""
    missing: MissingMethod | None = None
    """How gaps were treated, if there were any."""
    gaps: Indices | None = None
    treatment: Treatment | None = None
    """Where rows with gaps were fitted."""
    losses: tuple[str, ...] = ()
    """Notes on data left out or filled in."""
    single: bool = False
    """Whether the products were in float32."""

    @property
    def complete(self) -> bool:
        """Whether `fitted` is free of gaps."""
        return self.treatment is None or self.treatment.complete is not None

    def without(self, constants: dict[int, float]) -> Screened:
        """Set aside the variables at these places in `columns`."""
        kept = np.setdiff1d(np.arange(len(self.columns)), list(constants))
        if not len(kept):
            raise InputError("Every column is constant or empty, so there is nothing to analyse.")

        def narrowed(block: Block) -> Block:
            return block.variables(kept)

        found = {int(self.columns[place]): value for place, value in constants.items()}
        return replace(
            self,
            moments=self.moments.select(kept),
            columns=self.columns[kept],
            shown=self.shown.then(narrowed),
            fitted=self.fitted.then(narrowed),
            unit=self.unit[kept] if isinstance(self.unit, np.ndarray) else self.unit,
            set_aside=self.set_aside | found,
            gaps=None if self.gaps is None else self.gaps[kept],
            treatment=None if self.treatment is None else self.treatment.select(kept),
        )


def screen(dataset: Dataset, options: Options, single: bool) -> Screened:
    """One pass for ordinary data; more where it meets gaps or extreme magnitudes."""
    names = dataset.roles.variables
    full = starts_with_matrix(dataset.source, len(names), options.n_components, dataset.sparse)
    source = blocked_for_matrix(dataset.source, len(names)) if full else dataset.source
    single = single and full and not dataset.sparse and not source.private
    classes = dataset.roles.classes
    by_class = partial(ClassMoments.of, classes) if full and classes is not None else None
    first = survey(source, full, single, by_class)
    if first.moments.count and (
        first.moments.weight < 1e-100 or 1e100 < first.moments.weight < np.inf
    ):
        raise InputError(
            f"The weights sum to {first.moments.weight:g}, too extreme to square. Rescale them."
        )
    screened = Screened(first, first.moments, np.arange(len(names)), first.source, first.source)
    if _is_sound(first):
        _require_rows(first.moments.count)
        return replace(screened, single=True) if single else screened

    census = take_census(first.source, names)
    _require_rows(census.rows - census.empty_rows)
    useless = census.observed == 0
    if options.center is not False:
        useless |= (census.low == census.high) & (census.observed.min() < census.rows)
    if useless.any():
        screened = screened.without({int(j): float(census.low[j]) for j in np.flatnonzero(useless)})
        names = tuple(names[column] for column in screened.columns)
        census = take_census(screened.shown, names)
    screened = _without_empty_rows(screened, census)
    if census.first_gap:
        screened = _with_gaps_noted(screened, census, names, options.missing)
    screened = _in_safe_units(screened, census)
    if screened.gaps is not None:
        return _with_gaps_treated(screened, census, names, options, full)
    return replace(screened, moments=survey(screened.fitted, full).moments)


def with_weight(block: Block) -> Block:
    """Without the rows of weight 0."""
    return block if block.weights is None else block.rows(block.weights > 0)


def require_freedom(divisor: float, weight: float) -> None:
    if not divisor > 1e-12 * weight:
        raise InputError(
            "The weights amount to no more than one row, so there is no variance to analyse. "
            "If they are not counts, make weight_kind 'relative'."
        )


def _is_sound(first: Survey) -> bool:
    """Whether no cell was missing or infinite, and no square overflowed or underflowed."""
    squares = first.moments.squares
    least, most = squares.min(), squares.max()
    if not most < SAFE_MAGNITUDE**2:
        return False
    if least > SAFE_MAGNITUDE**-2:
        return True
    small = np.flatnonzero(squares <= SAFE_MAGNITUDE**-2)
    small = small[abs(first.moments.mean[small]) < SAFE_MAGNITUDE**-0.5]
    return not len(small) or not first.source.reduce(
        lambda block: int((block.variables(small).values != 0).sum())
    )


def _require_rows(count: int) -> None:
    if count < 2:
        raise InputError(
            f"A PCA needs at least 2 rows with values, but there {'is' if count else 'are'} "
            f"{'only one row' if count else 'no rows'} to fit."
        )


def _without_empty_rows(screened: Screened, census: Census) -> Screened:
    def with_values(block: Block) -> Block:
        if is_sparse(block.values) or (block.weights is None and not census.empty_rows):
            return block
        return block.rows(~np.isnan(block.values).all(axis=1))

    shown, losses = screened.shown.then(with_values), screened.losses
    if census.empty_rows:
        which = named(census.empty_labels[:5]) + (", among others" * (census.empty_rows > 5))
        losses += (f"Set aside {counted(census.empty_rows, 'row')} with no values: {which}.",)
    return replace(screened, shown=shown, fitted=shown.then(with_weight), losses=losses)


def _with_gaps_noted(
    screened: Screened, census: Census, names: Sequence[Hashable], method: MissingMethod
) -> Screened:
    if method == "error":
        assert census.first_gap is not None
        row, column = census.first_gap
        raise InputError(
            f"Column {quoted(column)} has a gap in row {quoted(row)}, and missing is 'error' "
            f"({counted(int(census.gaps.sum()), 'gap')} in all). "
            "Fill the gaps, or make missing 'em'."
        )
    losses = (*screened.losses, *gap_notes(census, names, method))
    screened = replace(screened, missing=method, losses=losses)
    if method != "drop":
        return replace(screened, gaps=census.gaps)
    left = census.rows - census.empty_rows - census.incomplete_rows
    if left < 2:
        raise InputError(
            f"Dropping the rows with gaps leaves {counted(left, 'row')}, too few for a PCA. "
            "Make missing 'em', or exclude the columns with the most gaps."
        )

    def complete(block: Block) -> Block:
        return block.rows(~np.isnan(block.values).any(axis=1))

    return replace(
        screened, shown=screened.shown.then(complete), fitted=screened.fitted.then(complete)
    )


def _with_gaps_treated(
    screened: Screened, census: Census, names: Sequence[Hashable], options: Options, full: bool
) -> Screened:
    frequency = options.weights is not None and options.weight_kind == "frequency"
    low, high = census.low / screened.unit, census.high / screened.unit
    rows = GappedRows.of(screened.fitted, (low + (high - low) / 2).astype(float), frequency)
    require_freedom(rows.freedom, rows.weight)
    treatment = treat(rows, options, full)
    if treatment.complete is not None:
        refuse_rounding(names, low, high, "in filling the gaps")
    return replace(
        screened,
        gaps=_counted_gaps(rows, census) if frequency else census.gaps,
        moments=treatment.moments,
        fitted=treatment.complete or screened.fitted,
        treatment=treatment,
        losses=(*screened.losses, *unpaired_notes(rows, names), *treatment.notes),
    )


def _counted_gaps(rows: GappedRows, census: Census) -> Indices:
    """Of the repeated rows. Counts that are fractions must not round a gap away."""
    gaps = np.rint(rows.weight - rows.observed).astype(np.intp)
    return np.where(census.gaps > 0, np.maximum(gaps, 1), 0)


def _in_safe_units(screened: Screened, census: Census) -> Screened:
    magnitude = np.maximum(abs(census.low), abs(census.high)).astype(float)
    extreme = (magnitude > SAFE_MAGNITUDE**0.5) | (magnitude < SAFE_MAGNITUDE**-0.5)
    if not (extreme & (magnitude > 0)).any():
        return screened
    # Dividing by a power of two is exact.
    unit = np.where(extreme, np.ldexp(0.5, np.frexp(magnitude)[1]), 1.0)

    def rescaled(block: Block) -> Block:
        values = block.values / unit
        return replace(block, values=values.tocsr() if is_sparse(values) else values)

    return replace(screened, fitted=screened.fitted.then(rescaled), unit=unit)
