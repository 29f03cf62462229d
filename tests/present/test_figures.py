"""What the figures draw, against the fit's tables and plain NumPy."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import eigenlens as el
from eigenlens.data import memory
from eigenlens.present.document import charts
from eigenlens.present.figures.arrows import arrow_traces
from eigenlens.present.figures.cloud import SAMPLE_SIZE, cloud_of
from tests.support import A, assert_close, factor_table, r_path, r_table

OF_VARIABLES = ["scree", "circle", "loadings", "contributions", "matrix", "diagram"]
OF_ROWS = ["scores", "biplot", "space"]


def named(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


def points(trace):
    return np.column_stack([trace.x, trace.y])


def arrows(figure):
    return {t.hovertext: t for t in figure.data if t.marker.symbol == "arrow"}


def tips(figure, names):
    return np.array([points(arrows(figure)[name])[1] for name in names])


def test_scree_shows_eigenvalues_and_each_rule(penguins):
    figure = penguins.plot.scree()
    bars = [*named(figure, "kept").y, *named(figure, "not kept").y]
    assert_close(bars, penguins.variance["eigenvalue"])
    assert_close(named(figure, "broken stick").y, [25 / 12, 13 / 12, 7 / 12, 3 / 12])
    assert_close(named(figure, "Kaiser").y, [1, 1])
    assert 1.1 < named(figure, "parallel analysis").y[0] < 1.3
    assert named(figure, "elbow").x == (2,)


def test_scores_use_any_component_with_shares_and_equal_units(penguins):
    figure = penguins.plot.scores("PC4", 2)
    assert_close(points(named(figure, "")), penguins.keep(4).observations.scores[["PC4", "PC2"]])
    layout = figure.layout
    assert (layout.xaxis.title.text, layout.yaxis.title.text) == ("PC4 (2.7%)", "PC2 (19.3%)")
    assert (layout.yaxis.scaleanchor, layout.yaxis.scaleratio) == ("x", 1)


def test_an_ellipse_is_a_contour_of_its_groups_gaussian(penguins):
    figure = penguins.plot.scores(color="species", ellipses=0.9)
    group = named(figure, "Gentoo")
    outline, _, centre = (t for t in figure.data if t.legendgroup == group.legendgroup)
    rows = points(group)
    apart = points(outline) - rows.mean(axis=0)
    distances = np.einsum("ij,jk,ik->i", apart, np.linalg.inv(np.cov(rows.T)), apart)
    assert_close(distances, np.full(len(apart), stats.chi2.ppf(0.9, 2)))
    assert_close(
        points(centre)[0], penguins.supplementary.categories.scores.loc["species", "Gentoo"]
    )


def test_colours_follow_the_rows_however_they_are_given():
    table = r_table("usarrests")
    table.iloc[3] = np.nan
    fit, murder = el.pca(table), table["Murder"].dropna()
    for color in ("Murder", table["Murder"][::-1], murder.to_numpy()):
        assert_close(named(fit.plot.scores(color=color), "").marker.color, murder)
    cos2 = fit.observations.cos2.iloc[:, :2].sum(axis=1)
    assert_close(named(fit.plot.scores(color="cos2"), "").marker.color, cos2)
    figure = fit.plot.scores(color=np.where(murder > 15, "high", "low"))
    assert list(named(figure, "high").hovertext) == list(murder.index[murder > 15])


def test_supplementary_variables_and_rows_are_marked():
    fit = el.pca(r_path("decathlon"), supplementary=["Points"], supplementary_rows=["Casarsa"])
    figure, correlations = fit.plot.circle(1, 3), fit.keep(3).variables.correlations
    assert_close(tips(figure, correlations.index), correlations[["PC1", "PC3"]])
    assert [name for name, trace in arrows(figure).items() if trace.line.dash] == ["Points"]
    drawn = named(fit.plot.scores(), "supplementary rows")
    assert_close(points(drawn), fit.supplementary.observations.scores.iloc[:, :2])


@pytest.mark.parametrize("scaling", ["distance", "covariance"])
@pytest.mark.parametrize("unit", [1, 1000])
def test_a_biplot_multiplies_back_to_the_table_in_any_units(scaling, unit):
    figure = el.pca(unit * A, scale="none", n_components=2).plot.biplot(scaling=scaling)
    remark = figure.layout.title.subtitle.text
    assert remark.lower().startswith(f"{scaling} scaling")
    stretch = float(remark.split("times ")[1].rstrip("."))
    rows, ends = points(named(figure, "")), tips(figure, ["x1", "x2"])
    assert_close(rows @ ends.T / stretch, unit * A)
    assert 0.9 < np.hypot(*ends.T).max() / np.hypot(*rows.T).max() < 1.1
    for values, axis in zip(ends.T, (figure.layout.xaxis, figure.layout.yaxis), strict=True):
        assert axis.range[0] < values.min() <= values.max() < axis.range[1]


def test_space_gives_each_rows_distance_from_the_plane(penguins):
    trace = named(penguins.plot.space(), "")
    assert_close(np.array(trace.text, float), np.sqrt(penguins.observations.q), 5e-3)


def test_spectra_get_lines_and_are_read_as_bands():
    fit = el.pca(r_path("gasoline"), exclude="octane", scale="none")
    line = fit.plot.loadings().data[0]
    assert_close(line.x, np.arange(900, 1701, 2))
    assert_close(line.y, fit.variables.loadings["PC1"])
    assert fit.plot.loadings(kind="heatmap").data[0].type == "heatmap"
    assert "rises with nm1660 to nm1680" in fit.summary()
    assert "of 401 variables" in fit.plot.circle().layout.title.subtitle.text


@pytest.mark.parametrize("p", [8, 1200])
def test_the_matrix_holds_correlations_whatever_the_scaling(p):
    table = pd.DataFrame(factor_table(30, p), columns=[f"{j % 7}v{j}" for j in range(p)])
    figure = el.pca(table, scale="none").plot.matrix()
    assert_close(figure.data[0].z, table[list(figure.layout.xaxis.ticktext)].corr())


def test_contributions_and_diagram_name_the_largest(penguins):
    for of in ("variables", "observations"):
        expected = getattr(penguins, of).contributions["PC2"].nlargest(20)
        bars = penguins.plot.contributions(2, of=of).data[0]
        assert_close(bars.x, expected)
        assert list(bars.hovertext) == [str(name) for name in expected.index]
    ticks = penguins.plot.diagram("PC2").layout.yaxis.ticktext
    assert ticks == ("bill_depth_mm", "bill_length_mm")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda x: da.from_array(x, 2500)])
def test_many_rows_give_a_stated_sample_with_the_outliers(form, monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**17)
    values = factor_table(9000, 8)
    values[[17, 8765]] *= 30
    expected = el.pca(values, n_components=2).observations.scores.to_numpy()
    fit = el.pca(form(values), n_components=2, scale="standard")
    figure = fit.plot.scores(color="x3")
    trace = named(figure, "")
    rows = np.array(trace.hovertext, int)
    assert SAMPLE_SIZE < len(rows) < SAMPLE_SIZE + 100
    assert {17, 8765, *expected.argmin(axis=0), *expected.argmax(axis=0)} <= set(rows)
    assert 4200 < rows.mean() < 4800
    assert_close(points(trace), expected[rows], 1e-6)
    assert_close(trace.marker.color, values[rows, 2])
    assert "3,000 of the 9,000 rows" in figure.layout.title.subtitle.text


@pytest.mark.parametrize("missing", ["em", "nipals", "pairwise", "mean", "drop"])
def test_rows_with_gaps_are_drawn_at_their_scores(missing):
    fit = el.pca(r_path("airquality"), missing=missing, n_components=2)
    assert_close(cloud_of(fit._analysis).scores[:, :2], fit.observations.scores)


def test_fits_without_rows_draw_variables_and_refuse_rows(penguins, tmp_path):
    penguins.save(tmp_path / "model")
    for fit in (el.pca_from_matrix(penguins.variables.matrix, 342), el.load(tmp_path / "model")):
        assert all(getattr(fit.plot, name)().data for name in OF_VARIABLES)
        assert sorted(chart.name for chart in charts(fit._sections())) == sorted(OF_VARIABLES)
        for name in OF_ROWS:
            with pytest.raises(el.InputError, match=r"matrix|saved model"):
                getattr(fit.plot, name)()


def test_one_variable_is_drawn_along_its_only_component():
    fit = el.pca(A[:, :1])
    assert_close(named(fit.plot.scores(), "").y, fit.observations.scores["PC1"])
    assert all(getattr(fit.plot, name)().data for name in ("scree", "loadings", "diagram"))
    for name in ("circle", "biplot", "space", "matrix"):
        with pytest.raises(el.InputError, match=r"needs (at least )?[23]"):
            getattr(fit.plot, name)()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("scores", {"color": "specie"}, "Did you mean 'species'"),
        ("scores", {"color": [1, 2]}, "342 observations"),
        ("scores", {"x": 9}, "no component '9'"),
        ("scores", {"x": 2, "y": "PC2"}, "different components"),
        ("scores", {"ellipses": 95}, "fraction"),
        ("biplot", {"scaling": "distant"}, "Did you mean 'distance'"),
        ("loadings", {"kind": "lines"}, "ordered numbers"),
    ],
)
def test_bad_options_are_explained(penguins, name, options, message):
    with pytest.raises(el.InputError, match=message):
        getattr(penguins.plot, name)(**options)


def test_an_arrows_label_keeps_off_the_points():
    def label_at(dots):
        ranges = np.array([[-3.0, 3.0], [-3.0, 3.0]])
        *_, label = arrow_traces(np.array([[1.0, 0.0]]), ["mass"], ["black"], "xy", ranges, dots)
        return label["x"][0], label["y"][0]

    assert label_at(np.empty((0, 2)))[1] == 0
    assert abs(label_at(np.column_stack([np.linspace(1, 3, 40), np.zeros(40)]))[1]) > 0.1


def test_a_result_given_as_colour_points_to_its_labels(penguins):
    with pytest.raises(el.InputError, match=r"not a Clusters\. Pass its labels"):
        penguins.plot.scores(color=penguins.cluster())


def test_coded_classes_differ_in_symbol_also_in_three_dimensions():
    frame = pd.DataFrame(factor_table(70, 4)).assign(target=np.arange(70) % 7)
    figure = el.pca(frame, supplementary=["target"]).plot.space(color="target")
    groups = [trace for trace in figure.data if trace.showlegend]
    assert [trace.name for trace in groups] == list("0123456")
    assert len({trace.marker.symbol for trace in groups}) == 7
