"""How many components there are to keep."""

from collections.abc import Iterator

from eigenlens.fitting.decompose import known_eigenvalues
from eigenlens.interpret.components import retention_table, shares, variance_table, verdict
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.options import Rule
from eigenlens.present.document import Depth, Exhibit, Item, Prose, Section
from eigenlens.present.sections.charts import scree_charts
from eigenlens.words import counted, joined

_QUESTIONS: dict[Rule, str] = {
    "parallel": "Parallel analysis ({}) asks which components exceed what chance gives.",
    "variance": "The variance rule ({}) asks how many it takes to describe the table, noise too.",
    "kaiser": "Kaiser's rule ({}) keeps whatever outweighs an average variable.",
    "elbow": "The elbow ({}) looks only at where the eigenvalues level off.",
    "broken-stick": "The broken stick ({}) demands more than a random split of the variance.",
}


def retention_section(fit: Interpretation) -> Section:
    items: list[Item] = [
        Prose(lambda: [" ".join([_headline(fit), *_choice(fit), *_beyond_chance(fit)])]),
        *scree_charts(fit),
        Exhibit(
            "variance",
            "Variance",
            "An eigenvalue is the variance along a component; its share is of the total variance.",
            lambda: variance_table(fit.model),
            styles={"share": "percent", "cumulative_share": "percent"},
            depth=Depth.SUMMARY,
            headings={"cumulative_share": "cumulative share"},
        ),
        Prose(lambda: [" ".join(_disagreement(fit))], depth=Depth.REPORT),
        Exhibit(
            "retention",
            "The rules",
            "How many components each rule would keep, and why.",
            lambda: retention_table(fit.analysis),
            depth=Depth.SUMMARY if len(fit.model.variables) > 1 else Depth.EXPORT,
            corner="Rule",
            headings={"n_components": "keeps"},
        ),
    ]
    return Section(
        "How many components?", items, lambda: [" ".join([_headline(fit), *_beyond_chance(fit)])]
    )


def _headline(fit: Interpretation) -> str:
    count = fit.model.n_components
    kept = (
        "1 component is kept; it holds"
        if count == 1
        else f"{count:,} components are kept; they hold"
    )
    share = min(shares(fit.model)[:count].sum(), 1)
    return f"{kept} {share:.1%} of the variance of {counted(len(fit.model.variables), 'variable')}."


def _choice(fit: Interpretation) -> Iterator[str]:
    rule = fit.model.basis.method.rule
    if len(fit.model.variables) == 1:
        yield "With one variable there is nothing to choose."
    elif rule is None:
        yield "That number was asked for."
    elif rule == "auto":
        yield fit.analysis.rules.verdict(rule, *known_eigenvalues(fit.model.spectrum)).reason
    else:
        yield f"The {rule!r} rule chose that number."


def _beyond_chance(fit: Interpretation) -> Iterator[str]:
    count, names = verdict(fit.analysis, "parallel").count, fit.model.component_names()
    if count is None or len(fit.model.variables) == 1:
        return
    chance = "what uncorrelated variables would give"
    if count == 0:
        yield f"No component exceeds {chance}, so the pattern may be chance."
    elif count < len(names):
        yield f"Only {joined(names[:count])} {'exceeds' if count == 1 else 'exceed'} {chance}."
    else:
        yield f"{'It' if len(names) == 1 else 'Each'} exceeds {chance}."


def _disagreement(fit: Interpretation) -> Iterator[str]:
    answers = {rule: verdict(fit.analysis, rule).count for rule in _QUESTIONS}
    counts = {rule: count for rule, count in answers.items() if count is not None}
    if len(counts) < 2 or len(fit.model.variables) == 1:
        return
    least, most = min(counts.values()), max(counts.values())
    if least == most:
        yield f"Every rule that can run keeps {least or 'none'}."
        return
    yield f"The rules keep from {least} to {most:,}, because they ask different questions."
    yield from (_QUESTIONS[rule].format(f"{count:,}") for rule, count in counts.items())
