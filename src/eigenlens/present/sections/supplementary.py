"""How the supplementary columns and rows lie on the components."""

from collections.abc import Iterator

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import name_text
from eigenlens.present.document import Depth, Exhibit, Item, Prose, Section
from eigenlens.present.readings import NOTABLE_SHARE, NOTABLE_V, strongest

MOST_DESCRIBED = 5


def supplementary_section(fit: Interpretation) -> Section:
    training, shown = fit.analysis.require_rows("Supplementary results"), fit.supplementary
    roles = training.dataset.roles
    items: list[Item] = [Prose(lambda: _readings(fit), bullets=True)] if roles.extras else []
    if roles.numbers:
        items.append(
            Exhibit(
                "supplementary_correlations",
                "Supplementary variables",
                "The correlation of each with the components, which it did not help to form.",
                lambda: shown.variables.correlations,
                style="fixed",
                priority=strongest,
                dim_below=0.3,
            )
        )
    if roles.categories:
        items += [
            Exhibit(
                "eta2",
                "Variance between categories",
                "The share of a component's variance that lies between the levels (eta squared).",
                lambda: shown.categories.eta2,
                style="percent",
            ),
            Exhibit(
                "category_scores",
                "Category centres",
                "The mean score of the rows at each level.",
                lambda: shown.categories.scores,
                style="fixed",
                priority=strongest,
            ),
            Exhibit(
                "v_tests",
                "V-tests",
                "Beyond 2 either way, a level lies farther out than chance explains.",
                lambda: shown.categories.v_tests,
                style="fixed",
                priority=strongest,
                dim_below=NOTABLE_V,
            ),
        ]
    if training.held_out is not None:
        items.append(
            Exhibit(
                "supplementary_scores",
                "Supplementary rows",
                "The scores of rows that took no part in the fit.",
                lambda: shown.observations.scores,
                depth=Depth.SUMMARY,
                per_row=True,
            )
        )
    return Section("Shown but not fitted", items, lambda: _readings(fit, findings=True))


def _readings(fit: Interpretation, findings: bool = False) -> list[str]:
    found = sorted([*_numbers(fit), *_categories(fit)], key=lambda pair: -pair[0])
    if findings:
        return [text for share, text in found[:2] if share >= NOTABLE_SHARE]
    return [text for _, text in found[:MOST_DESCRIBED]]


def _numbers(fit: Interpretation) -> Iterator[tuple[float, str]]:
    for name, row in fit.supplementary.variables.correlations.iterrows():
        component = row.abs().idxmax()
        r, text = row[component], name_text(name)
        if r**2 < NOTABLE_SHARE:
            yield r**2, f"{text} has little to do with any kept component (|r| up to {abs(r):.2f})."
        else:
            yield r**2, f"{text} {'rises' if r > 0 else 'falls'} with {component} (r = {r:.2f})."


def _categories(fit: Interpretation) -> Iterator[tuple[float, str]]:
    categories = fit.supplementary.categories
    scores, v_tests = categories.scores, categories.v_tests
    for name, row in categories.eta2.iterrows():
        component, share, text = row.idxmax(), row.max(), name_text(name)
        own = [column == name for column, _ in scores.index]
        if share < NOTABLE_SHARE or v_tests.loc[own, component].abs().max() < NOTABLE_V:
            yield 0.0, f"{text} does not clearly divide the rows on any kept component."
            continue
        means = scores.loc[own, component]
        low, high = (name_text(end[1]) for end in (means.idxmin(), means.idxmax()))
        yield share, f"{text} explains {share:.0%} of {component}: {high} is highest, {low} lowest."
