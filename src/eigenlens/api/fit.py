"""The result of a PCA."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from eigenlens.api.monitoring import Monitoring
from eigenlens.api.plots import Plots
from eigenlens.api.result import Result, sections_of
from eigenlens.api.stability import Bootstrap, Sensitivity
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.run import keeping, renaming
from eigenlens.interpret import components, observations
from eigenlens.interpret.adequacy import Adequacy
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.interpret.observations import Observations, Projection
from eigenlens.interpret.supplementary import Supplementary
from eigenlens.interpret.variables import Variables
from eigenlens.methods.monitoring.calibrating import calibration_of
from eigenlens.methods.monitoring.limits import limits_for_fitted_rows, limits_for_new_rows
from eigenlens.methods.stability.bootstrap import bootstrap
from eigenlens.methods.stability.influence import influence, influence_table
from eigenlens.methods.stability.sensitivity import sensitivity
from eigenlens.model.calibration import Calibration
from eigenlens.options import ClusterSpace, Linkage, ReadOptions, RotationMethod
from eigenlens.present.document import Document, Section
from eigenlens.present.reproduction import Recipe, other_fit
from eigenlens.present.sections.fit import fit_document, fit_sections, of_another_fit
from eigenlens.writing import PathLike

# Imported when they are used, so that a plain fit does not wait for them.
if TYPE_CHECKING:
    from eigenlens.api.clusters import Clusters
    from eigenlens.api.regression import Regression
    from eigenlens.api.rotation import Rotation


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """A fitted PCA. It never changes, and computes each result when that is first asked for."""

    _analysis: Analysis
    saved: tuple[Result, ...] = ()
    """In a loaded model: the rotations, regressions and clusters that were saved with it."""

    @property
    def n_components(self) -> int:
        """How many components are retained."""
        return self._analysis.model.n_components

    @property
    def n_observations(self) -> int | None:
        """The rows fitted, or the sum of their frequency weights. A matrix may not tell."""
        return self._analysis.model.basis.n_observations

    @property
    def rank(self) -> int | None:
        """How many components there are, or None where only the leading ones were computed."""
        return self._analysis.model.rank

    @property
    def route(self) -> str:
        """How the components were computed: "covariance", "gram", "krylov" or "qr"."""
        return self._analysis.model.spectrum.route

    @property
    def notes(self) -> list[str]:
        """What was decided for the user, and what may mislead."""
        return list(self._views.notes)

    @property
    def variance(self) -> pd.DataFrame:
        """Computed components x `eigenvalue`, `share` and `cumulative_share` of the total."""
        return components.variance_table(self._analysis.model)

    @property
    def retention(self) -> pd.DataFrame:
        """For each rule, its `n_components` (NA if it cannot run) and its `reason`."""
        return components.retention_table(self._analysis)

    @cached_property
    def variables(self) -> Variables:
        """Statistics, eigenvectors, loadings, correlations, cos2, contributions and matrices."""
        return self._views.variables

    @cached_property
    def observations(self) -> Observations:
        """Scores, cos2, contributions, distances and residuals of the fitted rows."""
        return self._views.observations

    @cached_property
    def supplementary(self) -> Supplementary:
        """The variables, categories and rows that are shown but were not fitted."""
        return self._views.supplementary

    @cached_property
    def adequacy(self) -> Adequacy:
        """KMO, Bartlett's test, determinant, condition number and VIF."""
        return self._views.adequacy

    @cached_property
    def plot(self) -> Plots:
        """Plotly figures: scree, scores, circle, biplot, space, loadings and more."""
        return Plots(self._views)

    def equations(self) -> pd.DataFrame:
        """`intercept` and variables x components: score = intercept + values @ coefficients."""
        return components.equations(self._analysis.model)

    def keep(self, k: int) -> Fit:
        """The same fit with `k` components."""
        return Fit(keeping(self._analysis, k))

    def rename(self, names: Mapping[Hashable, Hashable]) -> Fit:
        """The same fit with named components: `fit.rename({"PC1": "size"})`."""
        return Fit(renaming(self._analysis, names), self.saved)

    def project(self, new: Any, **reading: Any) -> Projection:
        """Place new rows on the components. Columns are matched by name, and gaps are allowed.

        `new` is anything that `pca` takes, or one row; `reading` holds the options for files.
        """
        return observations.project_new(self._analysis, new, ReadOptions.from_keywords(reading))

    def reconstruct(self, scores: Any = None) -> pd.DataFrame:
        """Rows in original units, from the given scores or else those of the fitted rows."""
        if scores is None:
            return observations.reconstruct_rows(self.observations)
        return observations.reconstruct_scores(self._analysis.model, scores)

    def influence(self) -> pd.DataFrame:
        """Rows x components: each eigenvalue without the row, less its value with it; and `angle`,
        the degrees by which the retained subspace turns. Centres and scales are refitted.

        Large fits are screened to first order; a column `exact` then marks the refitted rows.
        """
        return influence_table(self._analysis, influence(self._analysis))

    def sensitivity(self, drop: Any = None) -> Sensitivity[Fit]:
        """Refit without the rows labelled `drop`, or else the influential ones, and compare."""
        found = sensitivity(self._analysis, drop)
        return Sensitivity(found, Fit(found.after), _recipe=self._by("sensitivity", drop=drop))

    def bootstrap(self, draws: int = 1000, confidence: float = 0.95, seed: int = 0) -> Bootstrap:
        """Confidence intervals for the retained eigenvalues and loadings."""
        found = bootstrap(self._analysis, draws, confidence, seed)
        recipe = self._by("bootstrap", draws=draws, confidence=confidence, seed=seed)
        return Bootstrap(found, self._analysis.path, _recipe=recipe)

    def rotate(self, method: RotationMethod = "varimax", normalize: bool = True) -> Rotation:
        """Turn the retained components so that each follows a few variables.

        "varimax" and "quartimax" keep them uncorrelated; "promax" and "oblimin" do not.
        `normalize` is Kaiser's normalisation, which gives every variable an equal say.
        """
        from eigenlens.api.rotation import Rotation
        from eigenlens.methods.rotation.record import rotate

        record = rotate(self._analysis.model, method, normalize)
        recipe = self._by("rotate", method=method, normalize=normalize)
        return Rotation(self._analysis, record, _recipe=recipe)

    def regress(
        self, y: Any, n_components: int | Literal["cv"] | None = None, standardized: bool = False
    ) -> Regression:
        """Regress `y`, a supplementary column's name or a value for each row, on the scores.

        It uses the retained components, or `n_components`; "cv" has cross-validation choose.
        With `standardized`, the table is for scores of variance 1.
        """
        from eigenlens.api.regression import regress_on_leading

        recipe = self._by("regress", y=y, n_components=n_components, standardized=standardized)
        return regress_on_leading(self._analysis, y, n_components, standardized, recipe)

    def cluster(
        self, n_clusters: int | None = None, method: Linkage = "ward", on: ClusterSpace = "scores"
    ) -> Clusters:
        """Group the rows by agglomeration, on their retained "scores" or the scaled "data".

        `method` is "ward", "single", "complete", "average" or "centroid". Without `n_clusters`,
        the tree is cut at the largest jump in merge height.
        """
        from eigenlens.api.clusters import Clusters
        from eigenlens.methods.clustering.building import cluster

        found = cluster(self._analysis, n_clusters, method, on)
        recipe = self._by("cluster", n_clusters=n_clusters, method=method, on=on)
        return Clusters(self._analysis, *found, _recipe=recipe)

    def monitor(self, new: Any = None, confidence: float = 0.95, **reading: Any) -> Monitoring:
        """Judge `new` rows, or else the fitted ones, against control limits for t2 and q.

        `new` and `reading` are as for `project`.
        """
        path = new if isinstance(new, str | os.PathLike) else None
        name = Path(path).name if path else new
        recipe = self._by("monitor", new=name, confidence=confidence, **reading)
        if new is None:
            rows = self.observations
            return Monitoring(
                limits_for_fitted_rows(self._analysis, confidence), rows, _recipe=recipe
            )
        if isinstance(new, float):
            raise InputError(f"monitor takes the new rows first. Did you mean confidence={new}?")
        limits = limits_for_new_rows(self._analysis, self._calibration, confidence)
        return Monitoring(limits, self.project(new, **reading), path, _recipe=recipe)

    def save(self, path: PathLike, *results: Result) -> None:
        """Write the model, without its rows, to one file for `load` and `eigenlens apply`.

        `results` are rotations, regressions and clusters of this fit; by default, those in `saved`.
        """
        from eigenlens.api.saving import save

        save(path, self._analysis, self._calibration, results or self.saved)

    def __getstate__(self) -> dict[str, Any]:
        """Without the results so far, which for Dask are graphs that `pickle` refuses."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Other tools keep loadings and scores on the fit itself, so say where they are."""
            views = {"variables": Variables, "observations": Observations, "adequacy": Adequacy}
            places = [f"fit.{view}.{name}" for view, kind in views.items() if hasattr(kind, name)]
            hint = f": use {' or '.join(places)}" if places and name[0] != "_" else ""
            raise AttributeError(f"A Fit has no attribute {name!r}{hint}", name=name, obj=self)

    @cached_property
    def _calibration(self) -> Calibration | None:
        return calibration_of(self._analysis)

    @cached_property
    def _views(self) -> Interpretation:
        return Interpretation(self._analysis)

    def _by(self, call: str, /, **arguments: Any) -> Recipe:
        return Recipe(self._analysis).then(call, **arguments)

    def _inputs(self) -> list[PathLike | None]:
        return [self._analysis.path]

    def _sections(self) -> list[Section]:
        return fit_sections(self._views)

    def _document(self, *results: Result) -> Document:
        recipes = [r._recipe for r in results if isinstance(r, Result) and r._recipe]
        sections = self._sections()
        for result in results:
            own = sections_of(result)
            call = isinstance(result, Result) and other_fit(result._recipe, self._analysis)
            sections += [of_another_fit(section, call) for section in own] if call else own
        return fit_document(self._views, sections, recipes)
