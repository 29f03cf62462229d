"""Notes on what may mislead in a fit that is itself correct."""

import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.guesses import names_labels
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import known_eigenvalues
from eigenlens.model.record import Model
from eigenlens.words import joined, named, quoted

NEARLY_TIED = 0.01
DOMINANT_SHARE = 0.75
LEAST_SPECTRUM_POINTS = 20
GAP_CODES = (-9999, -999, -99, 99, 999, 9999)

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_CODE_NAME = re.compile(
    r"(?i)(?:.*[\W_])?(?:code|group|class|type|category|label|target|batch|lot|site|region|sex"
    r"|gender|zip|postcode|cluster|treatment|id|month|day|weekday|quarter|year|sample|index|case)(?:[\W_].*|\d*)"
    r"|individual|person|participant|patient|respondent|household|firm|timestamp|level_\d"
)


def advice(analysis: Analysis) -> tuple[str, ...]:
    model = analysis.model
    preview = None if analysis.training is None else analysis.training.preview
    checks = (_codes, _gap_codes, _composition, _symmetry)
    from_rows = [] if preview is None else [n for check in checks for n in check(model, preview)]
    if analysis.training is not None and analysis.training.last_row is not None:
        from_rows += _totals(model, analysis.training.last_row)
    return (*_ties(model), *_dependence(model), *_dominance(model), *_spectra(model), *from_rows)


def ordered_positions(names: Sequence[Hashable]) -> Floats | None:
    """The numbers in names such as 900, 902, ... or nm900, nm902, ..., if they run one way."""
    texts = [str(name) for name in names]
    if len(texts) < 3 or len({_NUMBER.sub("", text, count=1) for text in texts}) > 1:
        return None
    matches = [_NUMBER.search(text) for text in texts]
    positions = np.array([float(m.group().replace(",", ".")) if m else np.nan for m in matches])
    steps = np.diff(positions)
    return positions if (steps > 0).all() or (steps < 0).all() else None


def _ties(model: Model) -> Iterator[str]:
    eigenvalues = known_eigenvalues(model.spectrum)[0][: model.n_components + 1]
    names = model.component_names(len(eigenvalues))
    tied = np.flatnonzero(eigenvalues[1:] >= (1 - NEARLY_TIED) * eigenvalues[:-1])
    if len(tied):
        runs = np.split(tied, np.flatnonzero(np.diff(tied) > 1) + 1)
        groups = [
            f"{names[run[0]]} {'and' if len(run) == 1 else 'to'} {names[run[-1] + 1]}"
            for run in runs
        ]
        yield (
            f"Tied or nearly tied eigenvalues: {joined(groups, 4, last='and also')}. "
            "Such components span a space together, but their single directions mean nothing."
        )


def _dependence(model: Model) -> Iterator[str]:
    p, n = len(model.variables), model.basis.n_observations
    if model.rank is not None and model.rank < min(p, np.inf if n is None else n - 1):
        if model.basis.method.pairs or model.basis.method.missing in ("pairwise", "nipals"):
            yield f"The matrix analysed has a rank of only {model.rank}."
            return
        how = "as well as the gaps let one tell" if model.basis.statistics.gaps.any() else "exactly"
        yield f"The rank is only {model.rank}: that many components give the data {how}."


def _dominance(model: Model) -> Iterator[str]:
    basis = model.basis
    top = int(basis.diagonal.argmax())
    share = basis.diagonal[top] / basis.total_variance
    if basis.method.scale != "standard" and len(basis.diagonal) > 1 and share >= DOMINANT_SHARE:
        yield (
            f"{quoted(model.variables[top])} dominates, with {share:.1%} of the total variance. "
            "If the variables have different units, make scale 'standard'."
        )


def _spectra(model: Model) -> Iterator[str]:
    if model.basis.method.scale != "standard" or len(model.variables) < LEAST_SPECTRUM_POINTS:
        return
    positions = ordered_positions(model.variables)
    # Names that merely count, such as x1, x2, ... or item1, item2, ..., are no wavelengths.
    if positions is None or positions.min() <= 2:
        return
    years = (
        positions.min() >= 1800 and positions.max() <= 2100 and (abs(np.diff(positions)) == 1).all()
    )
    if not years:
        yield (
            "The variables look like the points of a spectrum. Standardising inflates its noisy "
            "stretches, so spectra usually want scale 'none'."
        )


def _codes(model: Model, preview: Floats) -> Iterator[str]:
    whole = np.flatnonzero(((preview == np.floor(preview)) | np.isnan(preview)).all(axis=0))

    def is_code(column: int) -> bool:
        name = str(model.variables[column])
        if _CODE_NAME.fullmatch(name) or names_labels(name) or _numbers_groups(preview[:, column]):
            return True
        # Where most variables have few values they are ratings or counts, not stray codes.
        values = preview[~np.isnan(preview[:, column]), column]
        if len(whole) > preview.shape[1] / 2 or len(values) < 20:
            return False
        return len(np.unique(values)) <= 6 and bool(abs(values).max() < 10)

    codes = [model.variables[column] for column in whole.tolist() if is_code(column)]
    if codes:
        yield (
            f"Analysed as numbers, though they may be codes: {named(codes)}. "
            "If so, name them in the option exclude or categories."
        )


def _numbers_groups(values: Floats) -> bool:
    """As 1, 1, 1, 2, 2, 2, ... does, over ten groups or more."""
    return bool(values[0] in (0, 1) and values[-1] >= 10 and set(np.diff(values)) == {0, 1})


def _gap_codes(model: Model, preview: Floats) -> Iterator[str]:
    """A run of nines that lies far outside the range of the other values."""
    coded = np.isin(preview, GAP_CODES)
    found = []
    for column in np.flatnonzero(coded.any(axis=0)).tolist():
        values = preview[:, column]
        others = values[~coded[:, column] & ~np.isnan(values)]
        if len(others) >= 10 and (span := np.ptp(others)):
            codes = np.unique(values[coded[:, column]])
            far = codes[(codes < others.min() - 2 * span) | (codes > others.max() + 2 * span)]
            found += [f"{code:g} in {quoted(model.variables[column])}" for code in far]
    if found:
        yield (
            f"Analysed as values, though they may stand for gaps: {joined(found)}. "
            "If so, empty those cells."
        )


def _totals(model: Model, last: Floats) -> Iterator[str]:
    """Text files and workbooks lose such a row as they are read, but frames come as they are."""
    n, statistics = model.basis.n_observations or 0, model.basis.statistics
    # With the total among them, the rows sum to twice it.
    agrees = abs(statistics.mean - last / (n / 2)) < 1e-4 * abs(statistics.mean)
    if n > 3 and model.basis.method.weights is None and agrees.sum() >= max(2, len(last) / 2):
        yield (
            "The last row is the total of the others, yet was analysed with them, which ruins "
            "the components. Remove it, or name it in supplementary_rows."
        )
    elif len(last) > 1 and not last.any() and (statistics.mean > 2.5 * statistics.deviation).any():
        yield (
            "The last row holds only zeros, far from the others, as do totals that no spreadsheet "
            "has calculated yet. If it is no observation, remove it."
        )


def _composition(model: Model, preview: Floats) -> Iterator[str]:
    with np.errstate(all="ignore"):
        sums = preview.sum(axis=1)
        sums = sums[np.isfinite(sums)]
        if preview.shape[1] < 3 or len(sums) < 5 or (preview < 0).any():
            return
        chance = np.hypot.reduce(model.basis.statistics.deviation)
        resolved = chance > 100 * np.spacing(sums.mean())
        if resolved and np.ptp(sums) <= min(0.03 * sums.mean(), 0.2 * chance):
            yield (
                f"The rows sum to a constant, about {sums.mean():.4g}. In such compositions the "
                "parts must correlate negatively; log-ratios avoid that."
            )


def _symmetry(model: Model, preview: Floats) -> Iterator[str]:
    square = model.basis.n_observations == len(preview) == preview.shape[1] > 2
    if square and (preview.diagonal() > 0).all() and np.allclose(preview, preview.T, atol=0):
        yield (
            "The table is square and symmetric, but was analysed as rows of data. For "
            "correlations or covariances, use pca_from_matrix or --matrix."
        )
