"""What was analysed, and how."""

from collections.abc import Iterator
from pathlib import Path

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.model.record import Method, Model
from eigenlens.present.cells import name_text
from eigenlens.present.document import Exhibit, Prose, Section
from eigenlens.words import counted, joined

_CENTRING = {
    "mean": "centred",
    "median": "centred on their medians",
    "unknown": "centred",
    "none": "not centred",
    "known": "centred on the given means",
}
_SCALING = {
    "standard": "standardised (a correlation PCA)",
    "none": "left in their own units (a covariance PCA)",
    "pareto": "divided by the root of their deviation (Pareto scaling)",
    "given": "divided by the given scales",
}
_ROBUST_SCALING = {
    "standard": "divided by a robust deviation (one that leaves outliers out)",
    "pareto": "divided by the root of a robust deviation (Pareto scaling)",
}
_PAIRS = {
    "classes": "Pairs of rows weigh 1 across classes and {within:g} within one",
    "inverse-distance": "Pairs of rows weigh 1 over their distance, which damps outliers",
    "inverse-square": "Pairs of rows weigh 1 over their squared distance, which damps outliers",
    "matrix": "Pairs of rows weigh as the given matrix says",
}
_NOT_VARIANCES = ", so eigenvalues measure the weighted spread of pairs, not the scores' variance."


def data_section(fit: Interpretation) -> Section:
    statistics = Exhibit(
        "statistics",
        "Variables",
        "Each variable by itself, in its own units.",
        lambda: fit.variables.statistics,
    )
    return Section(
        "What was analysed",
        [Prose(lambda: _description(fit)), Prose(lambda: fit.notes, bullets=True), statistics],
    )


def treatment(method: Method) -> str:
    """How the variables were prepared and the variances computed, as sentences."""
    scaling = _SCALING[method.scale]
    if method.balanced:
        scaling = "divided by robust deviations, balanced to give each variable an equal say"
    elif method.robust:
        scaling = _ROBUST_SCALING.get(method.scale, scaling.split(" (a ")[0])
    elif method.center in ("none", "known"):
        scaling = scaling.split(" (a ")[0].replace(
            "standardised", "scaled to a root mean square of 1"
        )
    link = ", but were" if method.center == "none" else " and"
    text = f"The variables were {_CENTRING[method.center]}{link} {scaling}."
    if method.from_matrix:
        return text
    if method.pairs is not None:
        text += " " + _PAIRS[method.pairs].format(within=method.within) + _NOT_VARIANCES
    divisor = "n - 1" if method.ddof else "n"
    if method.weights == "relative":
        divisor = "1 less the sum of the squared normalised weights" if method.ddof else "their sum"
        return f"{text} Rows have relative weights, and variances divide by {divisor}."
    counting = "Rows count as often as their weights say, and v" if method.weights else "V"
    return f"{text} {counting}ariances divide by {divisor}."


def size_text(model: Model) -> str:
    n, size = model.basis.n_observations, counted(len(model.variables), "variable")
    if model.basis.method.from_matrix:
        return f"A matrix of {size}" + (f" based on {counted(n, 'observation')}" if n else "")
    return f"{counted(n or 0, 'observation')} of {size}"


def _description(fit: Interpretation) -> Iterator[str]:
    model, path = fit.model, fit.analysis.path
    size, names = size_text(model), model.variables
    source = "" if path is None else f" from {'standard input' if path == '-' else Path(path).name}"
    yield f"{size}{source}: {joined(map(name_text, names), 12)}."
    training = fit.analysis.training
    if path is not None and training is not None and not training.dataset.labelled:
        yield "The rows have no labels, so they are numbered: the first row of data is row 0."
    yield treatment(model.basis.method)
