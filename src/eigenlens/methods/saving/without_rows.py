"""Keeping the labels and cells of rows out of a saved model, which must not give them away."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.advice import advice
from eigenlens.methods.clustering.record import ClusterRecord
from eigenlens.model.projection import reconstruct
from eigenlens.model.record import Model
from eigenlens.words import quoted

LONE_ROWS = (
    "A saved model holds no rows, so the means of a cluster of one row are those that its scores "
    "reconstruct."
)

# Notes put in quotes whatever they take from the data.
_OPENING = re.compile(r"(?<!\w)'")
_CLOSING = re.compile(r"'(?!\w)")
_CLAUSE_END = re.compile(r"[:.;] | \(")
LONGEST_QUOTED = 64


def model_without_rows(analysis: Analysis) -> Model:
    """The advice that took rows to give joins the notes; the rest is given anew on loading."""
    model, training = analysis.model, analysis.training
    renewed = advice(replace(analysis, training=None))
    notes = [*model.notes, *(note for note in advice(analysis) if note not in renewed)]
    if training is not None:
        roles = training.dataset.roles
        columns = [*roles.variables, *roles.extras, roles.label, roles.weights]
        # Those on the columns' roles name no rows, but may name columns that have none.
        notes = [
            kept
            for note in notes
            for kept in ([note] if note in roles.notes else notes_without_rows([note], columns))
        ]
    return replace(model, notes=tuple(notes))


def clusters_without_rows(clusters: ClusterRecord, model: Model) -> ClusterRecord:
    """The means of a cluster of one row are that row, so only what its scores show is saved."""
    lone = clusters.sizes == 1
    if not lone.any() or LONE_ROWS in clusters.notes:
        return clusters
    if clusters.on == "data" or model.n_components == model.rank:
        raise InputError(
            f"Cluster {lone.argmax() + 1} has a single row, which its centre would give away, and "
            "a saved model holds no rows. Ask for fewer clusters, or cluster the scores of fewer "
            "components."
        )
    means = np.where(lone[:, None], reconstruct(model, clusters.centres), clusters.means)
    return replace(clusters, means=means, notes=(*clusters.notes, LONE_ROWS))


def notes_without_rows(notes: Iterable[str], allowed: Iterable[Hashable]) -> Iterator[str]:
    """Each note up to the clause that first quotes anything but an `allowed` name."""
    known = set(map(quoted, allowed))
    for note in notes:
        cut = _first_stranger(note, known)
        if cut is None:
            yield note
        elif ends := [end.start() for end in _CLAUSE_END.finditer(note, 0, cut)]:
            yield note[: ends[-1]] + "."


def _first_stranger(note: str, known: set[str]) -> int | None:
    place = 0
    while opening := _OPENING.search(note, place):
        start = opening.start()
        ends = (end.end() for end in _CLOSING.finditer(note, start + 1, start + LONGEST_QUOTED))
        place = max((end for end in ends if note[start:end] in known), default=0)
        if not place:
            return start
    return None
