"""The rules that choose how many components to keep."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenlens.arrays import Floats, Mask
from eigenlens.errors import InputError
from eigenlens.fitting.null import null_bounds, null_thresholds
from eigenlens.model.record import Basis
from eigenlens.options import Rule
from eigenlens.words import counted

COMPARED: tuple[Rule, ...] = ("parallel", "variance", "kaiser", "elbow", "broken-stick", "majority")
NEED_THE_TAIL: tuple[Rule, ...] = ("elbow", "majority", "all")
# Rounding must not decide a comparison that is exactly a tie.
SLACK = 1e-10


@dataclass(frozen=True)
class Verdict:
    count: int | None
    """None where the rule cannot run."""
    reason: str
    open_ended: bool = False
    """Whether the rule keeps every computed component, and might keep more."""


@dataclass(frozen=True, eq=False)
class Rules:
    """Each method takes the leading eigenvalues, and whether they are all that there are."""

    basis: Basis

    def choose(self, rule: Rule, eigenvalues: Floats, whole: bool) -> Verdict:
        """The verdict that a fit follows, which keeps at least one component."""
        verdict = self.verdict(rule, eigenvalues, whole)
        if verdict.count is None:
            raise InputError(
                f"The {rule!r} rule cannot choose here. {verdict.reason} "
                "Give n_components, or another rule."
            )
        return verdict if verdict.count else replace(verdict, count=1)

    def verdict(self, rule: Rule, eigenvalues: Floats, whole: bool) -> Verdict:
        if rule in NEED_THE_TAIL and not whole:
            return Verdict(None, "It needs every eigenvalue; only the leading ones were computed.")
        verdict: Verdict = getattr(self, "_" + rule.replace("-", "_"))(eigenvalues, whole)
        return verdict

    def basis_of_auto(self, eigenvalues: Floats, whole: bool) -> Rule:
        """The rule that "auto" starts from."""
        count = self._parallel(eigenvalues, whole).count
        if count or (count == 0 and self.basis.method.scale == "standard"):
            return "parallel"
        return "kaiser" if self.basis.n_effective is None else "variance"

    @cached_property
    def parallel_thresholds(self) -> Floats | None:
        """The 95th percentile of each eigenvalue of independent variables, if it can be had."""
        return self._by_chance(null_thresholds)

    @property
    def kaiser_threshold(self) -> float:
        return self.basis.total_variance / len(self.basis.diagonal)

    @property
    def stick_pieces(self) -> Floats:
        """The expected lengths of the pieces of the total variance, broken at random."""
        n, p = self.basis.n_observations, len(self.basis.diagonal)
        pieces = p if n is None else max(min(n - 1, p), 1)
        return np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] * self.basis.total_variance / pieces

    @cached_property
    def _parallel_bounds(self) -> tuple[Floats, Floats] | None:
        return self._by_chance(null_bounds)

    def _by_chance[Found](self, function: Callable[[Floats, float, int], Found]) -> Found | None:
        basis = self.basis
        if self._parallel_obstacle or basis.n_effective is None:
            return None
        return function(basis.diagonal, basis.n_parallel or basis.n_effective, basis.method.seed)

    @property
    def _parallel_obstacle(self) -> str | None:
        if self.basis.n_effective is None:
            return "It needs n_observations."
        if self.basis.method.center == "none":
            return "It needs centred data."
        if self.basis.method.pairs is not None:
            return "What chance gives with pair weights is not known."
        if self.basis.method.missing == "nipals":
            return (
                "NIPALS inflates chance eigenvalues by an unknown amount; missing 'em' allows it."
            )
        return None

    def _auto(self, eigenvalues: Floats, whole: bool) -> Verdict:
        rule = self.basis_of_auto(eigenvalues, whole)
        verdict = self.verdict(rule, eigenvalues, whole)
        name = "Parallel analysis" if rule == "parallel" else f"The {rule} rule"
        least = 2 if len(eigenvalues) >= 3 or not whole else 1
        reason = f"{name} keeps {verdict.count or 'none'}"
        if (verdict.count or 0) >= least:
            return replace(verdict, reason=f"{reason}.")
        purpose = ", so that there is a plane to draw" if least == 2 else ""
        return Verdict(least, f"{reason}, raised to {least}{purpose}.")

    def _all(self, eigenvalues: Floats, whole: bool) -> Verdict:
        return Verdict(len(eigenvalues), "Every component up to the rank.")

    def _parallel(self, eigenvalues: Floats, whole: bool) -> Verdict:
        def against(thresholds: Floats) -> Verdict:
            passing = _above(eigenvalues, thresholds)
            return _leading(passing, whole, "above those of uncorrelated data")

        # Only a close call needs the thresholds themselves.
        bounds = self._parallel_bounds
        if bounds and (verdict := against(bounds[0])) == against(bounds[1]):
            return verdict
        thresholds = self.parallel_thresholds
        if thresholds is None:
            obstacle = self._parallel_obstacle
            return Verdict(None, obstacle or "Unstandardised data this large cannot be simulated.")
        return against(thresholds)

    def _variance(self, eigenvalues: Floats, whole: bool) -> Verdict:
        goal = self.basis.method.min_share
        shares = np.cumsum(eigenvalues) / self.basis.total_variance
        reached = np.flatnonzero((shares >= goal - SLACK) & (goal < 1))
        count = int(reached[0]) + 1 if len(reached) else len(eigenvalues)
        held = f"{counted(count, 'component holds', 'components hold')} {shares[count - 1]:.1%}"
        if len(reached) or whole:
            return Verdict(count, f"{held} of the variance; the goal is {100 * goal:g}%.")
        return Verdict(count, f"{held}, still short of {100 * goal:g}%.", open_ended=True)

    def _kaiser(self, eigenvalues: Floats, whole: bool) -> Verdict:
        mean = self.kaiser_threshold
        passing = eigenvalues >= mean * (1 - SLACK)
        return _leading(passing, whole, f"at or above the mean of {mean:.4g}")

    def _elbow(self, eigenvalues: Floats, whole: bool) -> Verdict:
        below = np.linspace(eigenvalues[0], eigenvalues[-1], len(eigenvalues)) - eigenvalues
        if below.max() <= SLACK * eigenvalues[0]:
            return Verdict(1, "The scree plot has no bend.")
        count = int(below.argmax()) + 1
        return Verdict(count, f"The scree plot bends most at component {count}.")

    def _broken_stick(self, eigenvalues: Floats, whole: bool) -> Verdict:
        passing = _above(eigenvalues, self.stick_pieces)
        return _leading(passing, whole, "above a random split of the variance")

    def _majority(self, eigenvalues: Floats, whole: bool) -> Verdict:
        voters = (self._variance, self._kaiser, self._elbow)
        votes = [voter(eigenvalues, whole).count or 0 for voter in voters]
        reason = "The median of variance ({}), Kaiser ({}) and elbow ({}).".format(*votes)
        return Verdict(sorted(votes)[1], reason)


def _above(eigenvalues: Floats, thresholds: Floats) -> Mask:
    count = min(len(eigenvalues), len(thresholds))
    return eigenvalues[:count] > thresholds[:count] * (1 + SLACK)


def _leading(passing: Mask, whole: bool, condition: str) -> Verdict:
    count = len(passing) if passing.all() else int(passing.argmin())
    if count == len(passing) and not whole:
        return Verdict(count, f"Every computed eigenvalue is {condition}.", open_ended=True)
    subject = {0: "The first eigenvalue is not", 1: "The first eigenvalue is"}
    return Verdict(
        count, f"{subject.get(count, f'The first {count} eigenvalues are')} {condition}."
    )
