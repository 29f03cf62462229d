"""Computing as much of the spectrum as is needed, and choosing how much of it to keep."""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.errors import InputError
from eigenlens.fitting.retention import NEED_THE_TAIL, Rules, Verdict
from eigenlens.model.record import Model
from eigenlens.options import Rule
from eigenlens.spectrum import choose
from eigenlens.spectrum.finish import Spectrum
from eigenlens.spectrum.problem import Problem, Request
from eigenlens.words import counted

MOST_CHOSEN = 50
"""Where a rule stops on data too large for the whole spectrum."""
WHOLE_FOR_A_NAMED_RULE = 5000


class AtMost(int):
    """A number of components that gives way to a lower rank, where a plain one is an error."""


def decompose(
    problem: Problem, rules: Rules, n_components: int | None, notes: tuple[str, ...]
) -> Model:
    rule = rules.basis.method.rule
    if rule is None:
        assert n_components is not None
        whole = n_components >= problem.most or choose.wants_whole(problem.most, n_components)
        whole = whole and choose.allows_whole(problem)
        request = Request.leading(min(int(n_components), problem.most), whole)
        spectrum = choose.solve(problem, request)
        if isinstance(n_components, AtMost):
            n_components = min(n_components, len(spectrum.eigenvalues))
        require_rank(n_components, spectrum)
        return Model(rules.basis, spectrum, int(n_components), notes)
    spectrum = choose.solve(problem, _request_for(rule, rules, problem))
    verdict = rules.choose(rule, *known_eigenvalues(spectrum))
    count = min(_count(verdict), spectrum.eigenvectors.shape[1])
    if count < _count(verdict) or verdict.open_ended:
        notes += (
            f"The data are too large for the whole spectrum, so the search stopped at {count} "
            "components, before the rule was satisfied. Give n_components for more.",
        )
    return Model(rules.basis, spectrum, count, notes)


def known_eigenvalues(spectrum: Spectrum) -> tuple[Floats, bool]:
    """All that the rules can go by, and whether that is the whole spectrum."""
    if spectrum.following is None:
        return spectrum.eigenvalues, True
    return np.append(spectrum.eigenvalues, spectrum.following), False


def require_rank(n_components: int, spectrum: Spectrum) -> None:
    rank = len(spectrum.eigenvalues)
    if n_components > rank:
        raise InputError(
            f"{counted(n_components, 'component')} were asked for, but the data have rank {rank}. "
            f"Ask for {rank} or fewer."
        )


def _request_for(rule: Rule, rules: Rules, problem: Problem) -> Request:
    side = problem.most
    whole = choose.wants_whole(side, None) or (rule != "auto" and side <= WHOLE_FOR_A_NAMED_RULE)
    whole = whole and choose.allows_whole(problem)
    if rule in NEED_THE_TAIL and not whole:
        rules.choose(rule, np.zeros(0), whole=False)
    most = side if whole else min(side, MOST_CHOSEN)

    def count(eigenvalues: Floats) -> int:
        # The Gram route may know the whole spectrum even when it was not asked to.
        limit = side if len(eigenvalues) > most + 1 else most
        return min(_count(rules.choose(rule, eigenvalues, whole)), limit)

    return Request(whole, most, count, fixed=False)


def _count(verdict: Verdict) -> int:
    return verdict.count or 1
