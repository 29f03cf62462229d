"""The correlations between the variables."""

from functools import partial

import numpy as np

from eigenlens.arrays import Floats, Indices, dense, ratio
from eigenlens.data.block import Block
from eigenlens.data.moments import Moments, moments_of
from eigenlens.errors import InputError
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.model.projection import completed
from eigenlens.model.record import Model
from eigenlens.present.figures.loadings import heat_map, strongest_rows
from eigenlens.present.figures.style import Figure, all_escaped, figure, named_axis
from eigenlens.present.readings import spectrum_positions

MOST_NAMED = 36
MOST_OF_A_SPECTRUM = 72
MOST_WRITTEN = 14
# Past this, a pass over the few drawn variables is cheaper than forming the whole matrix.
MOST_FOR_THE_WHOLE_MATRIX = 1000


def matrix_plot(fit: Interpretation) -> Figure:
    model = fit.model
    p = len(model.variables)
    if p < 2:
        raise InputError("A correlation matrix needs at least 2 variables.")
    if spectrum_positions(model.variables) is not None:
        step = -(-p // MOST_OF_A_SPECTRUM)
        chosen = np.arange(0, p, step)
        remark = f"One in {step} of the {p:,} variables is drawn." if step > 1 else ""
    else:
        chosen = strongest_rows(model.loadings, MOST_NAMED)
        first, second = model.loadings[chosen, 0], model.loadings[chosen, 1:2].sum(axis=1)
        chosen = chosen[np.argsort(-np.arctan2(second, first), kind="stable")]
        remark = "Variables that load alike stand together."
        if len(chosen) < p:
            remark += f" Drawn are the {len(chosen)} strongest of {p:,}."
    names, n = [model.variables[place] for place in chosen], len(chosen)
    texts = all_escaped(names, 60)
    ticks = named_axis(names, constrain="domain")
    if n > MOST_NAMED:
        ticks |= {key: ticks[key][::8] for key in ("tickvals", "ticktext")}
    trace = heat_map(_correlations(fit, chosen), texts, texts, "correlation", n <= MOST_WRITTEN)
    return figure(
        [trace],
        "Correlations",
        remark,
        xaxis=ticks | {"autotickangles": [0, -45, -90]},
        yaxis=ticks | {"autorange": "reversed", "scaleanchor": "x"},
        height=min(260 + 40 * n, 760),
    )


def _correlations(fit: Interpretation, chosen: Indices) -> Floats:
    analysis, model = fit.analysis, fit.model
    if len(model.variables) <= MOST_FOR_THE_WHOLE_MATRIX:
        return fit.adequacy._correlations[np.ix_(chosen, chosen)]
    if analysis.training is None:
        matrix = fit.variables._matrix[np.ix_(chosen, chosen)]
    else:
        matrix = analysis.training.source.reduce(partial(_moments, model, chosen)).scatter
    deviations = np.sqrt(abs(matrix.diagonal()))
    return ratio(matrix, np.outer(deviations, deviations))


def _moments(model: Model, chosen: Indices, block: Block) -> Moments:
    values = dense(block.values[:, chosen])
    if np.isnan(values).any():
        values = completed(model, block)[:, chosen]
    return moments_of(values / model.basis.scaling.scale[chosen], block.weights)
