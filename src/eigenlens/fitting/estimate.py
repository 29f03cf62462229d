"""From moments to centres, scales and the matrix to decompose."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.dataset import Dataset
from eigenlens.data.moments import Moments
from eigenlens.data.new_rows import Schema
from eigenlens.data.scaling import FAR_FROM_ZERO, Scaling
from eigenlens.errors import InputError
from eigenlens.fitting.divisors import divisors, given_divisors, per_variable, scale_kind
from eigenlens.fitting.screening import Screened, require_freedom
from eigenlens.fitting.uneven import weighted_parallel_n
from eigenlens.model.conditional import Gaussian
from eigenlens.model.record import Basis, Method, PairKind, Statistics
from eigenlens.options import DEFAULT_MIN_SHARE, Options
from eigenlens.spectrum.problem import Problem, Rows
from eigenlens.words import named, quoted

# Products in float32 give four digits of eigenvalues down to this part of the largest variance.
SINGLE_TRUSTED = 1e-3


@dataclass(frozen=True, eq=False)
class Estimate:
    basis: Basis
    problem: Problem
    screened: Screened


def estimate(dataset: Dataset, screened: Screened, options: Options) -> Estimate:
    names = dataset.roles.variables
    method = method_of(options, dataset.sparse, options.weights is not None)
    frequency = method.weights == "frequency"
    divisor = screened.moments.divisor(options.ddof, frequency)
    require_freedom(divisor, screened.moments.weight)
    screened = _without_constants(screened, dataset, method)
    moments, unit, columns = screened.moments, screened.unit, screened.columns
    variables = names if len(columns) == len(names) else tuple(names[j] for j in columns)

    # Until the basis is made, everything is in the units of the moments.
    deviation = np.sqrt(np.maximum(moments.squares, 0) / divisor)
    mean = moments.mean
    if method.center == "mean":
        center, remainder, spread = mean, (moments.origin - mean) + moments.offset, deviation
    else:
        center, remainder = np.zeros((2, len(columns)))
        if method.center == "known":
            center = per_variable(options.center, names, columns, "center") / unit
        apart = (moments.origin - center) + moments.offset
        spread = np.hypot(deviation, apart * np.sqrt(moments.weight / divisor))
    scale = divisors(method.scale, spread * unit, given_divisors(options, names, columns))
    diagonal = _representable_variances(spread * unit, scale, variables)
    scaling = Scaling(center, remainder, scale / unit, spread)

    rounding = 0.5 * dataset.precision[columns] * np.hypot(mean, deviation)
    problem = Problem(
        scaling.matrix(moments, divisor) if moments.scatter.ndim == 2 else None,
        Rows(screened.fitted, scaling, divisor, moments.count, dataset.sparse),
        diagonal,
        noise=np.square(rounding / scaling.scale),
        most=min(moments.count - (method.center == "mean"), len(columns)),
        rough_below=SINGLE_TRUSTED * diagonal.max() if screened.single else 0.0,
    )
    set_aside = {names[column]: value for column, value in sorted(screened.set_aside.items())}
    gaps = np.zeros(len(columns), np.intp) if screened.gaps is None else screened.gaps
    basis = Basis(
        Schema(names, variables, set_aside, dataset.roles.label, dataset.array_width),
        method,
        Scaling(center * unit, remainder * unit, scale, spread * unit),
        Statistics(mean * unit, deviation * unit, gaps),
        diagonal,
        n_observations=round(moments.weight) if frequency else moments.count,
        n_effective=moments.effective_count(frequency),
    )
    # A treatment of gaps brings its own filling.
    uncentred = method.center == "none" and screened.treatment is None
    if uncentred and (abs(mean) > FAR_FROM_ZERO * deviation)[deviation > 0].any():
        # The uncentred matrix has lost the digits of the covariances, which fill new rows.
        basis = replace(basis, filling=_ordinary(moments, scaling))
    if screened.missing is not None:
        basis, problem = _allowing_for_gaps(basis, problem, screened, scaling)
    if method.weights == "relative" and screened.treatment is None:
        basis = replace(basis, n_parallel=weighted_parallel_n(screened.fitted, moments))
    if set_aside:
        screened = replace(screened, losses=(*set_aside_notes(set_aside), *screened.losses))
    return Estimate(basis, problem, screened)


def method_of(options: Options, sparse: bool = False, weighted: bool = False) -> Method:
    center = options.center
    return Method(
        scale=scale_kind(options, sparse),
        center="mean" if center is True else "none" if center is False else "known",
        ddof=int(options.ddof),
        weights=options.weight_kind if weighted else None,
        rule=options.rule if options.n_components is None else None,
        min_share=float(options.min_share or DEFAULT_MIN_SHARE),
        seed=int(options.seed),
        pairs=_pair_kind(options),
        within=float(options.within),
    )


def _pair_kind(options: Options) -> PairKind | None:
    given = options.pair_weights
    if given is None:
        return None if options.classes is None else "classes"
    return cast(PairKind, given) if isinstance(given, str) else "matrix"


def _allowing_for_gaps(
    basis: Basis, problem: Problem, screened: Screened, scaling: Scaling
) -> tuple[Basis, Problem]:
    """`scaling` is in the units of the moments."""
    basis = replace(basis, method=replace(basis.method, missing=screened.missing))
    treatment, moments = screened.treatment, screened.moments
    if treatment is None:
        return basis, problem
    filling = None
    if treatment.filling is not None:
        filling = _scaled(treatment.filling, moments, scaling)
    elif basis.method.center != "mean":
        filling = _ordinary(moments, scaling)
    observed = 1 - basis.statistics.gaps.mean() / (basis.n_observations or 1)
    n = basis.n_effective or 0.0
    basis = replace(
        basis,
        n_effective=max(n * float(observed), min(n, 2.0)),
        n_parallel=treatment.n_parallel,
        filling=filling,
    )
    variances = np.square(basis.statistics.deviation / basis.scaling.scale)
    problem = replace(problem, noise=problem.noise + treatment.resolution * variances)
    # A matrix put together from pairs of variables can have a higher rank than any rows.
    return basis, problem if screened.complete else replace(problem, rows=None, most=len(variances))


def _ordinary(moments: Moments, scaling: Scaling) -> Gaussian | None:
    """The scaled rows' own mean and covariance, if the moments tell the latter."""
    if moments.scatter.ndim == 1:
        return None
    covariance = moments.scatter / moments.weight
    return _scaled(Gaussian.of(np.zeros(len(covariance)), covariance), moments, scaling)


def _scaled(about_mean: Gaussian, moments: Moments, scaling: Scaling) -> Gaussian:
    return about_mean.rescaled(scaling.to_mean(moments) / scaling.scale, 1 / scaling.scale)


def _without_constants(screened: Screened, dataset: Dataset, method: Method) -> Screened:
    moments = screened.moments
    rounding = 0.5 * dataset.precision[screened.columns] * abs(moments.mean)
    constant = np.sqrt(np.maximum(moments.squares, 0) / moments.weight) <= rounding
    if method.center == "none":
        # About zero a constant has a size, unless it is 0.
        constant &= moments.mean == 0
        if method.scale in ("none", "given") and not constant.all():
            return screened
    if not constant.any():
        return screened
    values = moments.mean * screened.unit
    return screened.without({int(j): float(values[j]) for j in np.flatnonzero(constant)})


def _representable_variances(spread: Floats, scale: Floats, names: Sequence[Hashable]) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        scaled = spread / scale
        if not 1e-150 < scaled.max() < 1e150:
            worst = int(scaled.argmax())
            raise InputError(
                f"Column {quoted(names[worst])} has a deviation of {scaled[worst]:.3g}, whose "
                "square cannot be represented. Make scale 'standard', or change the units."
            )
        return np.square(scaled)


def set_aside_notes(set_aside: dict[Hashable, float]) -> list[str]:
    empty = [name for name, value in set_aside.items() if np.isnan(value)]
    constant = [name for name, value in set_aside.items() if not np.isnan(value)]
    groups = (("constant", constant), ("empty", empty))
    return [f"Set aside as {why}: {named(names, 12)}." for why, names in groups if names]
