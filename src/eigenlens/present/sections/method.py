"""A paragraph fit for a paper, and what reproduces the analysis."""

from collections.abc import Iterator, Sequence

from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import known_eigenvalues
from eigenlens.interpret.components import shares
from eigenlens.present.document import Depth, Item, Prose, Section
from eigenlens.present.reproduction import Recipe, reproduction
from eigenlens.present.sections.data import size_text, treatment
from eigenlens.version import __version__
from eigenlens.words import counted

_RULES = {
    "parallel": "Horn's parallel analysis (95th percentile)",
    "kaiser": "Kaiser's rule (eigenvalues at or above their mean)",
    "elbow": "the elbow of the scree plot",
    "broken-stick": "the broken-stick rule",
    "majority": "the median of the variance, Kaiser and elbow rules",
    "all": "the rank of the data",
}
_GAPS = {
    "em": "estimated by expectation-maximisation under a Gaussian model",
    "nipals": "passed over by the NIPALS algorithm",
    "pairwise": "handled by computing each covariance from the rows that have both variables",
    "mean": "replaced by the variable's mean",
}


def method_section(
    analysis: Analysis, sections: Sequence[Section], recipes: Sequence[Recipe]
) -> Section:
    def paragraph() -> list[str]:
        further = (sentence for section in sections for sentence in section.method())
        return [" ".join([*_sentences(analysis), *further])]

    items: list[Item] = [Prose(paragraph, depth=Depth.REPORT)]
    if analysis.problem is not None or analysis.training is not None:
        items += [
            Prose(lambda: ["To reproduce this:"], depth=Depth.REPORT),
            Prose(lambda: reproduction(analysis, recipes), depth=Depth.REPORT, code=True),
        ]
    return Section("Method", items)


def _sentences(analysis: Analysis) -> Iterator[str]:
    model = analysis.model
    method, size = model.basis.method, size_text(model)
    yield (
        f"A principal component analysis of {size[0].lower()}{size[1:]} was computed with "
        f"Eigenlens {__version__}."
    )
    yield treatment(method)
    gaps = int(model.basis.statistics.gaps.sum())
    if method.missing in _GAPS:
        yield f"Missing values ({gaps:,}) were {_GAPS[method.missing]}."
    elif analysis.options.missing == "drop":
        yield "Rows with a missing value were left out."
    count = model.n_components
    kept = f"{counted(count, 'component')}, holding {min(shares(model)[:count].sum(), 1):.1%}"
    yield f"The analysis retained {kept} of the total variance; {_choice(analysis)}."
    yield (
        "Loadings are eigenvectors times the square root of the eigenvalue, and each component is "
        "signed so that its largest loading is positive."
    )


def _choice(analysis: Analysis) -> str:
    model, rules = analysis.model, analysis.rules
    rule, spectrum = model.basis.method.rule, known_eigenvalues(model.spectrum)
    if rule is None:
        return "that number was set by the analyst"
    if model.rank == 1:
        return "the data have no more"
    rule = rules.basis_of_auto(*spectrum) if rule == "auto" else rule
    goal = f"the goal of {100 * model.basis.method.min_share:g}% of the variance"
    name, found = _RULES.get(rule, goal), rules.verdict(rule, *spectrum).count or 0
    if found >= model.n_components:
        return f"that number was chosen by {name}"
    purpose = "to give a plane" if model.n_components == 2 else "as the least that can be kept"
    return f"{name} supported {found or 'none'}, which was raised to {model.n_components} {purpose}"
