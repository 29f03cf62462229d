"""The analyses that follow a fit on the command line."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from eigenlens.cli.flags import WHOLE
from eigenlens.errors import InputError
from eigenlens.options import Linkage, RotationMethod, check_whole
from eigenlens.words import quoted

if TYPE_CHECKING:
    from eigenlens.api.fit import Fit
    from eigenlens.api.result import Result


@Parameter(name="*", group=Group("Further analyses", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class FollowUps:
    rotate: RotationMethod | None = None
    """Rotate the components, so that they are easier to name."""
    regress: str | None = None
    """Regress this column on the components, rotated if they are. It becomes supplementary."""
    cluster: Linkage | None = None
    """Cluster the rows on their scores."""
    n_clusters: Annotated[int | None, WHOLE] = None
    """How many clusters. When absent, the largest jump in merge height decides."""
    sensitivity: bool = False
    """Refit without the influential rows, and say whether the components hold."""
    bootstrap: bool = False
    """Give 95% intervals for the eigenvalues and loadings, from 1000 draws."""
    monitor: bool = False
    """Judge the rows against 95% control limits for t2 and q, and name the causes of alarms."""

    def prepare(self, options: dict[str, Any], matrix: bool) -> dict[str, Any]:
        """Refuse what cannot be done, and give the options that the fit needs."""
        if self.n_clusters is not None:
            check_whole("n_clusters", self.n_clusters)
        for flag in ("regress", "cluster", "n_clusters", "sensitivity", "bootstrap", "monitor"):
            if matrix and getattr(self, flag):
                raise InputError(
                    f"--{flag.replace('_', '-')} needs rows, and a matrix has none. "
                    "Analyse the rows themselves."
                )
        if self.regress is None:
            return options
        return options | {
            "supplementary": [*options["supplementary"], self.regress],
            "exclude": [name for name in options["exclude"] if name != self.regress],
        }

    @contextmanager
    def naming_flags(self) -> Iterator[None]:
        """The fit knows the response only as a supplementary column."""
        try:
            yield
        except InputError as error:
            names = f"names {quoted(self.regress)}"
            message = str(error).replace(f"supplementary {names}", f"--regress {names}")
            raise InputError(message) from error

    def run(self, fit: Fit) -> list[Result]:
        results: list[Result] = []
        rotated = fit.rotate(self.rotate) if self.rotate else None
        if rotated is not None:
            results.append(rotated)
        if self.regress is not None:
            results.append((rotated or fit).regress(self.regress))
        if self.cluster or self.n_clusters:
            results.append(fit.cluster(self.n_clusters, self.cluster or "ward"))
        if self.sensitivity:
            results.append(fit.sensitivity())
        if self.bootstrap:
            results.append(fit.bootstrap(seed=fit._analysis.options.seed))
        if self.monitor:
            results.append(fit.monitor())
        return results
