import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigenlens as el
from tests.tensor.planted import planted, with_noise

FIT = el.tensor_pca(with_noise(planted((15, 6, 5), 3)[0]), (3, 2, 3), "tucker")


def curves(figure):
    return [list(trace.y) for trace in figure.data]


def test_factor_plots_draw_each_axis():
    first, second = (factor.to_numpy().T.tolist() for factor in FIT.factors)
    assert curves(FIT.plot.factors(2)) == second
    assert curves(FIT.plot.factors()) == first + second
    assert [trace.name for trace in FIT.plot.factors().data if trace.showlegend] == list(FIT.scores)
    with pytest.raises(el.InputError, match="axis cannot be 0"):
        FIT.plot.factors(0)


def test_the_scree_plot_draws_both_shares():
    assert_allclose(curves(FIT.plot.scree()), FIT.variance.T)


def test_scores_are_drawn_by_group():
    groups = np.array(["a", "b", "c"] * 5)
    figure = FIT.plot.scores("PC3", color=groups)
    (drawn,) = (trace for trace in figure.data if trace.name == "b")
    assert_allclose(np.c_[drawn.x, drawn.y], FIT.scores.loc[groups == "b", ["PC3", "PC1"]])
    with pytest.raises(el.InputError, match="15 observations"):
        FIT.plot.scores(color="species")


def test_one_component_of_many_observations_is_sampled_but_keeps_the_outlier():
    tensor = planted((9000, 3, 2), 1)[0]
    tensor[77] *= 1000
    fit = el.tensor_pca(tensor, 1)
    drawn = fit.plot.scores().data[0].y
    assert len(drawn) < 4000
    assert fit.scores.loc[77, "PC1"] in drawn
