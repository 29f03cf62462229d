"""Getting from the rows as given to moments that are finite."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from eigenlens.arrays import Floats, Indices, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.census import Census, take_census
from eigenlens.data.dataset import Dataset
from eigenlens.data.moments import Moments
from eigenlens.data.source import Source
from eigenlens.data.survey import Survey, survey
from eigenlens.errors import InputError
from eigenlens.options import Options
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
    """The rows that `moments` sum, each variable divided by its `unit`."""
    unit: Floats | float = 1.0
    set_aside: dict[int, float] = field(default_factory=dict)
    """For each other variable, its constant value, or NaN if it is empty."""
    gaps: Indices | None = None
    losses: tuple[str, ...] = ()
    """Notes on data left out or filled in."""
    single: bool = False
    """Whether the products were in float32."""

    def without(self, constants: dict[int, float]) -> "Screened":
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
        )


def screen(dataset: Dataset, options: Options, single: bool) -> Screened:
    """One pass for ordinary data; more where it meets gaps or extreme magnitudes."""
    names = dataset.roles.variables
    full = starts_with_matrix(dataset.source, len(names), options.n_components, dataset.sparse)
    source = blocked_for_matrix(dataset.source, len(names)) if full else dataset.source
    single = single and full and not dataset.sparse and not source.private
    first = survey(source, full, single)
    screened = Screened(first, first.moments, np.arange(len(names)), first.source, first.source)
    if _is_sound(first):
        _require_rows(first.moments.count)
        return replace(screened, single=True) if single else screened

    census = take_census(first.source, names)
    _require_rows(census.rows - census.empty_rows)
    useless = census.observed == 0
    if options.center is not False:
        useless |= (census.low == census.high) & (census.observed < census.rows)
    if useless.any():
        screened = screened.without({int(j): float(census.low[j]) for j in np.flatnonzero(useless)})
        census = take_census(screened.shown, [names[column] for column in screened.columns])
    screened = _without_empty_rows(screened, census)
    if census.first_gap:
        _refuse_gaps(*census.first_gap)
    screened = _in_safe_units(screened, census)
    return replace(screened, moments=survey(screened.fitted, full).moments)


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
        return block if is_sparse(block.values) else block.rows(~np.isnan(block.values).all(axis=1))

    def with_weight(block: Block) -> Block:
        return block if block.weights is None else block.rows(block.weights > 0)

    shown, losses = screened.shown.then(with_values), screened.losses
    if census.empty_rows:
        which = named(census.empty_labels[:5]) + (", among others" * (census.empty_rows > 5))
        losses += (f"Set aside {counted(census.empty_rows, 'row')} with no values: {which}.",)
    return replace(screened, shown=shown, fitted=shown.then(with_weight), losses=losses)


def _refuse_gaps(row: Hashable, column: Hashable) -> None:
    raise InputError(f"Column {quoted(column)} has a gap in row {quoted(row)}.")


def _in_safe_units(screened: Screened, census: Census) -> Screened:
    magnitude = np.maximum(abs(census.low), abs(census.high))
    extreme = (magnitude > SAFE_MAGNITUDE**0.5) | (magnitude < SAFE_MAGNITUDE**-0.5)
    if not (extreme & (magnitude > 0)).any():
        return screened
    # Dividing by a power of two is exact.
    unit = np.where(extreme, np.ldexp(0.5, np.frexp(magnitude)[1]), 1.0)

    def rescaled(block: Block) -> Block:
        values = block.values / unit
        return replace(block, values=values.tocsr() if is_sparse(values) else values)

    return replace(screened, fitted=screened.fitted.then(rescaled), unit=unit)
