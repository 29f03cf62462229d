"""The sections of a fit, in the order in which a reader meets them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.document import Document, Prose, Section
from eigenlens.present.json_form import fit_fields
from eigenlens.present.reproduction import Recipe
from eigenlens.present.sections.adequacy import adequacy_section
from eigenlens.present.sections.data import data_section
from eigenlens.present.sections.meaning import meaning_section
from eigenlens.present.sections.method import method_section
from eigenlens.present.sections.observations import observations_section
from eigenlens.present.sections.retention import retention_section
from eigenlens.present.sections.supplementary import supplementary_section


def fit_sections(fit: Interpretation) -> list[Section]:
    sections = [
        data_section(fit),
        adequacy_section(fit),
        retention_section(fit),
        meaning_section(fit),
    ]
    if fit.analysis.training is not None:
        sections += [observations_section(fit), supplementary_section(fit)]
    return [section for section in sections if section.items]


def of_another_fit(section: Section, call: str) -> Section:
    """So that nobody reads its components as those of the sections above."""
    origin = Prose(lambda: [f"This comes from another fit than the one above: {call}."])
    return replace(
        section,
        items=[origin, *section.items],
        findings=lambda: (f"From another fit: {text}" for text in section.findings()),
    )


def fit_document(fit: Interpretation, sections: list[Section], recipes: list[Recipe]) -> Document:
    """`sections` are the fit's own, and those of any results made from it."""
    path = None if fit.analysis.path == "-" else fit.analysis.path
    title = "Principal components" + (f" of {Path(path).name}" if path else "")
    method = method_section(fit.analysis, sections, recipes)
    return Document(title, [*sections, method], partial(fit_fields, fit), [path])
