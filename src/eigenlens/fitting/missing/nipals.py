"""NIPALS: least squares on the observed cells, one component at a time.

It follows R's `nipals` with Gram-Schmidt, so both eigenvectors and scores are orthogonal.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.source import Source
from eigenlens.fitting.decompose import MOST_CHOSEN, require_rank
from eigenlens.fitting.retention import NEED_THE_TAIL, Rules
from eigenlens.model.record import Model, ScoreMoments
from eigenlens.spectrum.finish import Spectrum, signs
from eigenlens.words import joined

TOLERANCE = 1e-9
MOST_STEPS = 2000
# The eigenvalue after the last is only compared with it.
STEPS_FOR_THE_FOLLOWING = 20
# The least cosine between two moves that allows a leap, and its length in radians.
STRAIGHT, LONGEST_LEAP = 0.999, 0.05
EXHAUSTED = 1e-14
# An eigenvalue misleads if it is this many times what the component's observed cells show.
INFLATED = 2.0


def decompose_by_nipals(
    source: Source, rules: Rules, divisor: float, n_components: int | None, notes: tuple[str, ...]
) -> Model:
    basis, rule = rules.basis, rules.basis.method.rule
    # Hundreds of passes for each component are bearable only in memory.
    cells = (source.n_rows or 0) * len(basis.diagonal)
    require_memory(8 * 5 * cells, "NIPALS, which holds every row,", "Make missing 'em'.")
    block = source.gather()
    block = block.rows(block.row_weights() > 0)
    # Products with a vector are quicker along the longer side.
    order: Literal["C", "F"] = "F" if len(block) > len(basis.diagonal) else "C"
    scaled = np.asarray(basis.scaling.apply(block.values), order=order)
    seen = (~np.isnan(scaled)).astype(np.float64)
    state = _Deflation(np.nan_to_num(scaled), seen, block.row_weights() / divisor)
    side = min(len(block) - (basis.method.center == "mean"), len(basis.diagonal))
    limit = n_components or (side if rule in NEED_THE_TAIL else MOST_CHOSEN)

    count, whole = limit, False
    while not whole and len(state.eigenvalues) < min(count, limit):
        state.extract(MOST_STEPS)
        whole = len(state.eigenvalues) == side or state.left <= EXHAUSTED * basis.total_variance
        if rule is not None and (whole or rule not in NEED_THE_TAIL):
            verdict = rules.choose(rule, np.array(state.eigenvalues), whole)
            count = limit if verdict.open_ended else verdict.count or 1
    formed = len(state.eigenvalues)
    notes += tuple(state.notes())
    if rule is not None and formed == limit and not whole:
        notes += (f"NIPALS stopped at {formed} components. Give n_components for more.",)
    if not whole:
        state.extract(STEPS_FOR_THE_FOLLOWING)

    vectors = np.column_stack(state.vectors[:formed])
    turn = signs(vectors)
    eigenvalues, following = np.array(state.eigenvalues[:formed]), state.eigenvalues[formed:]
    spectrum = Spectrum(eigenvalues, vectors * turn, next(iter(following), None), "nipals")
    if n_components is not None:
        require_rank(n_components, spectrum)
    overlaps = np.zeros((formed, formed))
    for j, column in enumerate(state.overlaps[:formed]):
        overlaps[:j, j] = column * turn[:j] * turn[j]
    scores = np.column_stack(state.scores[:formed]) * turn
    correlations = _correlations(block, np.nan_to_num(scaled), seen, scores)
    moments = ScoreMoments(np.zeros(formed), np.diag(eigenvalues), correlations)
    return Model(basis, spectrum, min(count, formed), notes, (), moments, overlaps)


@dataclass(eq=False)
class _Deflation:
    residuals: Floats
    """With 0 in the gaps."""
    seen: Floats
    weights: Floats
    """Divided by the variances' divisor."""
    eigenvalues: list[float] = field(default_factory=list)
    vectors: list[Floats] = field(default_factory=list)
    scores: list[Floats] = field(default_factory=list)
    overlaps: list[Floats] = field(default_factory=list)
    unsettled: list[int] = field(default_factory=list)

    @property
    def left(self) -> float:
        return float(self.weights @ np.einsum("ij,ij->i", self.residuals, self.residuals))

    def notes(self) -> Iterator[str]:
        if self.unsettled:
            which = joined(f"PC{j + 1}" for j in self.unsettled)
            yield f"NIPALS did not converge in {MOST_STEPS:,} steps for {which}."
        observed = (self.weights @ self.seen).mean() / self.weights.sum()
        shown = (self.weights * np.square(self.scores)) @ self.seen * np.square(self.vectors)
        inflated = np.flatnonzero(self.eigenvalues > INFLATED * shown.sum(axis=1) / observed)
        if len(inflated):
            yield (
                f"NIPALS puts most of the variance of {joined(f'PC{j + 1}' for j in inflated)} in "
                "the gaps, where no data bear it out. Make missing 'em'."
            )

    def extract(self, steps: int) -> None:
        residuals, seen, weights = self.residuals, self.seen, self.weights
        n, p = residuals.shape
        vectors, scores = np.reshape(self.vectors, (-1, p)), np.reshape(self.scores, (-1, n))
        score, vector = residuals[:, (weights @ abs(residuals)).argmax()], np.zeros(p)
        move = vector
        for _ in range(steps):
            before, last_move = vector, move
            vector = ratio((weights * score) @ residuals, (weights * score**2) @ seen)
            vector -= (vectors @ vector) @ vectors
            vector = ratio(vector, float(np.linalg.norm(vector)))
            move = vector - before
            settled = abs(move).max() < TOLERANCE
            if not settled and (leap := _steps_to_come(last_move, move)):
                vector, move = vector + leap * move, np.zeros(p)
                vector /= np.linalg.norm(vector)
            score = ratio(residuals @ vector, seen @ vector**2)
            overlap = ratio(scores @ (weights * score), np.array(self.eigenvalues))
            score -= overlap @ scores
            if settled:
                break
        else:
            self.unsettled.append(len(self.vectors))
        residuals -= seen * score[:, None] * vector
        self.eigenvalues.append(float(weights @ score**2))
        self.vectors.append(vector)
        self.scores.append(score)
        self.overlaps.append(overlap)


def _steps_to_come(last: Floats, move: Floats) -> float:
    """Where moves keep their direction and shrink geometrically, the rest of them sum to this many.

    A leap is short and only ever forward, so it ends where the plain steps would.
    """
    along, before, now = last @ move, last @ last, move @ move
    if not STRAIGHT * np.sqrt(before * now) < along < before:
        return 0.0
    return float(min(along / (before - along), LONGEST_LEAP / np.sqrt(now)))


def _correlations(block: Block, values: Floats, seen: Floats, scores: Floats) -> Floats:
    """Of each variable with each score, over the variable's observed cells."""
    weights = seen.T * block.row_weights()
    weights /= weights.sum(axis=1, keepdims=True)
    centred = values.T - (weights * values.T).sum(axis=1, keepdims=True)
    variances = np.maximum(weights @ scores**2 - (weights @ scores) ** 2, 0)
    variances *= (weights * centred**2).sum(axis=1, keepdims=True)
    return np.clip(ratio((weights * centred) @ scores, np.sqrt(variances)), -1, 1)
