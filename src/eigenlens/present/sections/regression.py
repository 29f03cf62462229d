"""Whether the components predict a response."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.errors import InputError
from eigenlens.methods.regression.comparison import COMPONENTS, LEAST_SQUARES
from eigenlens.methods.regression.study import Study
from eigenlens.methods.regression.validation import DEFAULT_FOLDS
from eigenlens.model.projection import Projected
from eigenlens.present.cells import formatted, name_text, p_value_text
from eigenlens.present.document import (
    Chart,
    Depth,
    Exhibit,
    Item,
    Prose,
    RowTable,
    Section,
    row_exhibit,
)
from eigenlens.present.figures.regression import regression_plot, validation_plot
from eigenlens.words import counted, joined

SIGNIFICANT = 0.05
MOST_EFFECTS = 4
LOOK_AHEAD = 10
"""So many components are cross-validated, to show whether more would predict better."""
# Another model is called better if its error is at most this part of ours.
CLEARLY_LOWER = 0.9
VERDICTS = ((0.9, "very well"), (0.7, "well"), (0.3, "moderately well"), (0.0, "only weakly"))


def regression_section(study: Study) -> Section:
    story, inference = _Story(study), study.inference
    items: list[Item] = [
        Prose(lambda: [story.answer(), story.test()]),
        Exhibit(
            "regression_table",
            "Coefficients",
            "The change in the response for one unit of each term, and its test against 0.",
            inference.table,
            styles={"p_value": "p"},
            headings={"se": "standard error", "p_value": "p"},
            depth=Depth.SUMMARY,
        ),
        Prose(story.effects, bullets=True),
        Exhibit(
            "regression_statistics",
            "Fit of the regression",
            "Sigma is the residual standard error. The critical values are for the 5% level.",
            inference.statistics,
            depth=Depth.EXPORT,
        ),
        *(_validation_items(story) if study.response is not None else ()),
        Exhibit(
            "regression_coefficients",
            "Coefficients in original units",
            "A prediction is the intercept plus each variable times its coefficient. A power "
            "law's are for natural logarithms, so its slopes are exponents.",
            study.equations,
        ),
        Prose(lambda: study.record.notes),
    ]
    title = f"Do the components predict {story.name}?"
    return Section(title, items, story.findings, story.method)


def _validation_items(story: _Story) -> Iterator[Item]:
    study = story.study
    yield Chart(
        "regression",
        "Fitted values and residuals",
        "A curve or a funnel in the residuals means that a straight line does not suit the data.",
        lambda: regression_plot(study),
    )
    yield Prose(story.alternatives)
    if not isinstance(rmsep := story.rmsep, str):
        yield Exhibit(
            "regression_comparison",
            "Models compared",
            "R2 and the root mean squared error on the response's own scale, for the fitted rows "
            "and then for held-out rows. Judge by the last two.",
            lambda: story.comparison.copy(),
            styles={"r2": "fixed", "cv_r2": "fixed", "terms": "count"},
            headings={
                "r2": "R2",
                "rmse": "error",
                "cv_r2": "held-out R2",
                "rmsep": "held-out error",
            },
            depth=Depth.SUMMARY,
        )
        yield Chart(
            "cross_validation",
            "Error on held-out rows",
            "Components are worth adding while the error falls.",
            lambda: validation_plot(rmsep, len(study.record.names), study.record.response),
        )
        yield Exhibit(
            "cross_validation",
            "Cross-validation",
            "The root mean squared error on held-out rows, by number of leading components.",
            rmsep.to_frame,
            depth=Depth.EXPORT,
        )
    columns = partial(_fitted_columns, study.outcomes())
    yield row_exhibit(
        "regression_rows",
        "Fitted values",
        "Each row's response, its prediction and the difference.",
        lambda: RowTable(study.model, study.validation.response.source, columns),
    )


def _fitted_columns(
    outcomes: Callable[[Block], Floats], block: Block, rows: Projected
) -> dict[Hashable, Any]:
    observed, fitted = outcomes(block).T
    return {"observed": observed, "fitted": fitted, "residual": observed - fitted}


@dataclass(frozen=True, eq=False)
class _Story:
    study: Study

    @property
    def name(self) -> str:
        return name_text(self.study.record.response)

    @property
    def count(self) -> int:
        return len(self.study.record.names)

    @cached_property
    def rmsep(self) -> pd.Series | str:
        """The cross-validated errors, or why there are none."""
        study = self.study
        try:
            ahead = None if study.choice else study.validation.most_components(LOOK_AHEAD)
            most = ahead and max(ahead, self.count)
            return study.cross_validation(DEFAULT_FOLDS, most, comparing=True)
        except InputError as error:
            return str(error)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return self.study.compare(DEFAULT_FOLDS)

    def answer(self) -> str:
        record, inference = self.study.record, self.study.inference
        one = self.count == 1
        subject = f"{record.names[0]} " if one else f"The {self.count} components "
        predicts = "predicts" if one else "predict"
        fitted = (
            f"{'it accounts' if one else 'they account'} for {inference.r2:.1%} of its variance"
        )
        part, tail = inference.adjusted_r2, ""
        if not isinstance(self.rmsep, str):
            error = self.rmsep[self.count]
            part = 1 - error**2 * record.n / record.total_squares
            tail = (
                f", and for {f'{part:.1%}' if part > 0 else 'none'} in held-out rows, where a "
                f"prediction typically misses by {formatted(error)} against "
                f"{formatted(self.rmsep[0])} for the mean alone"
            )
        if not (part > 0 and inference.f_p_value < SIGNIFICANT):
            verb = "is" if one else "are"
            return f"{subject}{verb} not shown to predict {self.name}: {fitted}{tail}."
        verdict = next(words for least, words in VERDICTS if part >= least)
        return f"{subject}{predicts} {self.name} {verdict}: {fitted}{tail}."

    def findings(self) -> list[str]:
        """A poor verdict may be due only to the number of components, so that goes with it."""
        return [" ".join([self.answer(), *self._better_count()])]

    def test(self) -> str:
        inference = self.study.inference
        if not inference.freedom:
            return "No degrees of freedom are left for a test."
        return (
            f"R = {inference.r2**0.5:.3f}, R2 = {inference.r2:.3f}, adjusted R2 = "
            f"{inference.adjusted_r2:z.3f}, residual standard error {formatted(inference.sigma)}. "
            f"F({self.count}, {inference.freedom:,.0f}) = {formatted(inference.f)}, "
            f"{p_value_text(inference.f_p_value)}. At the 5% level the critical F is "
            f"{inference.critical_f(0.95):.2f} and the critical t {inference.critical_t(0.95):.2f}."
        )

    def effects(self) -> Iterator[str]:
        terms = self.study.inference.table().iloc[1:]
        effects = terms["estimate"] * self.study.record.term_deviations
        clear = effects[terms["p_value"] < SIGNIFICANT].sort_values(key=abs, ascending=False)
        for term, effect in clear.iloc[:MOST_EFFECTS].items():
            yield (
                f"Where {term} is one standard deviation higher, {self.name} is "
                f"{formatted(abs(effect))} {'higher' if effect > 0 else 'lower'}."
            )
        if len(unclear := terms.index[terms["p_value"] >= SIGNIFICANT]):
            yield f"There is no clear link with {joined(unclear, last='or')}."

    def alternatives(self) -> Iterator[str]:
        if isinstance(rmsep := self.rmsep, str):
            yield f"The regression was not cross-validated. {rmsep}"
            return
        tried = len(rmsep) - 1
        if self.study.choice:
            yield f"Cross-validation chose {counted(self.count, 'component')} of {tried}."
        elif advice := list(self._better_count()):
            yield from advice
        elif tried > 1:
            yield f"No other number of components up to {tried} predicts clearly better."
        yield from self._rivals(rmsep[self.count], self._clearly_better(rmsep))

    def method(self) -> Iterator[str]:
        weighted = "weighted " if self.study.model.basis.method.weights else ""
        terms = joined(self.study.record.names)
        yield f"The response {self.name} was regressed on {terms} by {weighted}least squares."
        if not isinstance(self.rmsep, str):
            folds = self.study.validation.fold_count(DEFAULT_FOLDS)
            yield (
                f"Its error was estimated by {f'{folds}-fold' if folds else 'leave-one-out'} "
                "cross-validation, with centres, scales and components refitted in each fold."
            )

    def _clearly_better(self, rmsep: pd.Series) -> float:
        """The error that another model must stay below. Rounding makes no difference."""
        return float(CLEARLY_LOWER * rmsep[self.count] - 1e-6 * rmsep[0])

    def _better_count(self) -> Iterator[str]:
        if isinstance(rmsep := self.rmsep, str) or self.study.choice:
            return
        ours, lowest = rmsep[self.count], rmsep.iloc[1:].min()
        if lowest < self._clearly_better(rmsep):
            best = rmsep.iloc[1:].le(lowest + (ours - lowest) / 10).idxmax()
            yield (
                f"Keeping {counted(best, 'component')} would predict better, with an error of "
                f"{formatted(rmsep[best])} on held-out rows instead of {formatted(ours)}."
            )

    def _rivals(self, ours: float, better: float) -> Iterator[str]:
        if obstacle := self.study.comparison.obstacle:
            yield f"Least squares on the variables themselves is not compared: {obstacle}."
            return
        errors = self.comparison["rmsep"].drop(COMPONENTS)
        best = errors.idxmin() if errors.min() < CLEARLY_LOWER * errors.iloc[0] else LEAST_SQUARES
        rival = "Least squares on" if best == LEAST_SQUARES else "A power law in"
        verdict = "predicts about as well"
        if errors[best] < better:
            verdict = "predicts better, so the components leave out something that matters"
        elif ours < CLEARLY_LOWER * errors[best] - (CLEARLY_LOWER * ours - better):
            verdict = "predicts worse"
        yield f"{rival} all the variables {verdict} (error {formatted(errors[best])})."
        if self.study.model.has_gaps and self.study.validation.refits_afresh:
            yield (
                "For the components, gaps are filled anew in each fold. The other models use the "
                "values filled from all rows, which flatters them slightly."
            )
