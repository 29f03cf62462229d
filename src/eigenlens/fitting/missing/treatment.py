"""From rows with gaps to moments, by the method that the user chose."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.capacity import require_memory
from eigenlens.data.moments import Moments, moments_of
from eigenlens.data.source import Source
from eigenlens.fitting.divisors import scale_kind
from eigenlens.fitting.missing import chance, em, low_rank
from eigenlens.fitting.missing.acceleration import MOST_STEPS
from eigenlens.fitting.missing.pairwise import is_definite, pairwise_matrix, valid_roots
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.model.conditional import LEAST_VARIANCE, Gaussian
from eigenlens.options import Options
from eigenlens.spectrum.covariance import blocked_for_matrix

# EM estimates every covariance within these limits. A row costs the cube of its number of gaps.
MOST_VARIABLES = 1000
MOST_GAPS_IN_A_ROW = 50
LARGEST_MATRIX_FOR_NIPALS = 1000


@dataclass(frozen=True, eq=False)
class Treatment:
    moments: Moments
    complete: Source | None = None
    """Rows that have those moments, if the method gives any."""
    filling: Gaussian | None = None
    """About the moments' mean, in their units. Without it, gaps are filled from the moments."""
    n_parallel: float | None = None
    resolution: float = 0.0
    """The part of a variable's variance below which the method cannot tell an eigenvalue from 0."""
    notes: tuple[str, ...] = ()

    def select(self, variables: Indices) -> Treatment:
        return replace(self, filling=self.filling and self.filling.select(variables))

    def gaussian(self, freedom: float) -> Gaussian:
        """What fills the gaps of rows in the units of the moments."""
        mean = self.moments.mean
        about_mean = self.filling or Gaussian.of(0 * mean, self.moments.scatter / freedom)
        return about_mean.rescaled(mean, np.ones(len(mean)))


def treat(rows: GappedRows, options: Options, full: bool) -> Treatment:
    """`full` asks for the whole matrix, where the method has the choice."""
    if options.missing == "mean":
        zeros = np.zeros(rows.size)
        filling = Gaussian(zeros, np.zeros((rows.size, 0)), zeros)
        return _of_complete(rows, rows.mean_filled(keep=not full), filling, full)
    if options.missing == "em":
        return _by_em(rows) if _affords_every_covariance(rows) else _by_factors(rows, options, full)
    if options.missing == "pairwise":
        return _by_pairs(rows, options)
    # NIPALS needs no matrix, but the measures of adequacy and the residual matrix do.
    if rows.size > LARGEST_MATRIX_FOR_NIPALS:
        return Treatment(rows.moments(np.zeros(rows.size), np.ones(rows.size)))
    return Treatment(_by_pairs(rows, options).moments)


def _affords_every_covariance(rows: GappedRows) -> bool:
    p, values = rows.size, rows.n * (1 - rows.gap_share)
    if rows.n <= p or (p > 10 and values < 3 * p):
        return False
    return p <= MOST_VARIABLES and p * rows.gap_share <= MOST_GAPS_IN_A_ROW


def _by_em(rows: GappedRows) -> Treatment:
    mean_filled = chance.mean_filled_correlations(rows)
    found = em.expect(rows, np.zeros(rows.size), mean_filled)
    covariance, resolution = em.sharpened(rows, found.covariance)
    return Treatment(
        rows.moments(found.mean, covariance),
        n_parallel=chance.parallel_n(rows, mean_filled, covariance),
        resolution=resolution,
        notes=_unless_converged(found.converged),
    )


def _by_factors(rows: GappedRows, options: Options, full: bool) -> Treatment:
    factors, converged = low_rank.fit_factors(rows, options.seed)
    return replace(
        _of_complete(rows, low_rank.stand_in(rows, factors), factors.gaussian, full),
        resolution=100 * LEAST_VARIANCE * rows.gap_share,
        notes=_unless_converged(converged),
    )


def _of_complete(rows: GappedRows, complete: Source, filling: Gaussian, full: bool) -> Treatment:
    moments = complete.reduce(lambda block: moments_of(block.values, block.weights, full=full))
    standard = rows.standard
    shift = (standard.center - moments.origin) + (standard.remainder - moments.offset)
    filling = filling.rescaled(shift, standard.spread)
    return Treatment(moments, complete, filling, chance.mean_filled_parallel_n(rows))


def _by_pairs(rows: GappedRows, options: Options) -> Treatment:
    p, zeros = rows.size, np.zeros(rows.size)
    require_memory(8 * 20 * p * p, f"Pairing {p:,} variables", "Make missing 'em'.")
    # Each run of rows yields several p x p matrices to add up, so runs should be few.
    rows = replace(rows, source=blocked_for_matrix(rows.source, p), least_run=p)
    matrix = pairwise_matrix(rows, correlations=scale_kind(options) == "standard")
    valid, least = matrix, 0.0
    if not is_definite(matrix):
        values, roots = valid_roots(matrix)
        valid, least = roots @ roots.T, values[-1]
    n_parallel = chance.parallel_n(rows, chance.mean_filled_correlations(rows), valid)
    treatment = Treatment(rows.moments(zeros, valid), n_parallel=n_parallel)
    if least > -1e-12 * p:
        return treatment
    # The repaired matrix is singular, and would fill gaps as if its errors were exact relations.
    filling = Gaussian(zeros, roots, zeros - least).rescaled(zeros, rows.standard.spread)
    return replace(treatment, filling=filling, notes=(_repair_note(least, valid - matrix),))


def _repair_note(least: float, change: Floats) -> str:
    return (
        f"The pairwise correlations contradict each other, giving the eigenvalue {least:.2g}. "
        f"They were repaired, which moved them by up to {abs(change).max():.2g}."
    )


def _unless_converged(converged: bool) -> tuple[str, ...]:
    note = (
        f"EM did not converge in {MOST_STEPS} passes, so the result is approximate. "
        "Exclude the variables with the most gaps."
    )
    return () if converged else (note,)
