"""Every member of a fit, as a function of the fit, its data and a folder to write to."""

import json
from operator import attrgetter

import numpy as np

import eigenlens as el
from tests.scale.kinds import computed


def members_of(path, names):
    return lambda fit, *_: [getattr(attrgetter(path)(fit), name) for name in names.split()]


def rotation(fit, data, _):
    rotated = fit.rotate("oblimin")
    return rotated.loadings, rotated.phi, rotated.variance


def regression(fit, data, _):
    found = fit.regress("x7")
    return found.table, found.coefficients, found.r2, found.predict(data)


def validation(fit, *_):
    found = fit.regress("x7")
    return found.cross_validation("loo"), found.compare("loo").select_dtypes("number").iloc[:2, -1]


def clusters(fit, data, _):
    found = fit.cluster(3)
    return found.labels, found.schedule["height"], found.assign(data)


def monitoring(found):
    return found.table, found.t2_limit, found.q_limit, found.t2_by_variable, found.q_by_variable


def figures(names):
    return lambda fit, *_: [bool(getattr(fit.plot, name)().data) for name in names.split()]


def documents(fit, _, folder):
    fit.report(folder / "report.html")
    fit.export(folder / "tables.json")
    assert " nan" not in fit.summary().lower()
    return json.loads((folder / "tables.json").read_text())["eigenvalues"]


def saving(fit, _, folder):
    fit.save(folder / "model")
    return el.load(folder / "model").variables.loadings


MEMBERS = {
    "variance": lambda fit, *_: (fit.variance, fit.retention["n_components"].dropna()),
    "variables": members_of(
        "variables",
        "scale communalities eigenvectors loadings correlations cos2 contributions reproduced",
    ),
    "statistics": members_of("variables", "statistics"),
    "matrix": members_of("variables", "matrix residual_matrix"),
    "observations": members_of(
        "observations",
        "scores standardized_scores cos2 contributions squared_distances t2 q completed",
    ),
    "supplementary": members_of("supplementary.variables", "correlations"),
    "adequacy": members_of("adequacy", "kmo bartlett_p_value determinant condition_number vif"),
    "equations": lambda fit, *_: fit.equations(),
    "keep": lambda fit, *_: fit.keep(1).rename({"PC1": "a"}).variables.loadings["a"],
    "project": lambda fit, data, _: attrgetter("scores", "t2", "q")(fit.project(data)),
    "reconstruct": lambda fit, *_: fit.reconstruct(np.eye(2)),
    "rotate": rotation,
    "regress": regression,
    "cross_validation": validation,
    "cluster": clusters,
    "influence": lambda fit, *_: fit.influence(),
    "sensitivity": lambda fit, *_: fit.sensitivity(drop=[3, 4]).angles,
    "bootstrap": lambda fit, *_: fit.bootstrap(draws=100).eigenvalues,
    "monitor()": lambda fit, *_: monitoring(fit.monitor()),
    "monitor(new)": lambda fit, data, _: monitoring(fit.monitor(data)),
    "plot": figures("scree circle loadings contributions diagram"),
    "plot.matrix": figures("matrix"),
    "plot.scores": figures("scores biplot"),
    "plot.space": figures("space"),
    "report": documents,
    "save": saving,
}


def outcome(member, *arguments):
    """The member's numbers as a list of arrays, or the reason for which it is refused."""
    try:
        found = MEMBERS[member](*arguments)
        parts = found if isinstance(found, list | tuple) else [found]
        return [np.asarray(computed(part), dtype=float) for part in parts]
    except el.InputError as error:
        return str(error)
