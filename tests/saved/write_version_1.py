"""How the version-1 files here were made: python -m tests.saved.write_version_1

They stand for the files that users hold, so they are never written again.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import eigenlens as el
from tests.support import factor_table

HERE = Path(__file__).parent


def answers(fit, results, rows):
    rotation, regression, clusters = results
    monitoring = fit.monitor(rows)
    columns = [fit.project(rows).scores, rotation.project(rows), monitoring.table]
    columns += [regression.predict(rows), clusters.assign(rows)]
    return pd.concat(columns, axis=1).assign(q_limit=monitoring.q_limit)


def write():
    names = ["length", "width", "mass", "товщина", "hardness", "gloss", "yield"]
    table = pd.DataFrame(factor_table(90, 7, factors=2) + 50, columns=names).assign(voltage=230.0)
    table = table.round(3).rename_axis("part")
    rows = table[80:].drop(columns="yield")
    rows.iloc[1, 2], rows.iloc[2, 0], rows.iloc[3, 6] = np.nan, 70, 240

    fit = el.pca(table[:80], n_components=2, supplementary="yield").rename({"PC1": "size"})
    results = fit.rotate("promax"), fit.regress("yield"), fit.cluster(3)
    fit.save(HERE / "version-1.eigenlens", *results)
    rows.to_csv(HERE / "version-1-rows.csv")
    answers(fit, results, rows).to_csv(HERE / "version-1-answers.csv")


if __name__ == "__main__":
    write()
