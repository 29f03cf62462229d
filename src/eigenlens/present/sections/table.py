"""A table that the user passes to a report, such as that of `influence`."""

import pandas as pd

from eigenlens.present.document import Exhibit, Section


def table_section(table: pd.DataFrame) -> Section:
    if "angle" not in table.columns:
        return Section("Further table", [Exhibit("table", "Table", "As given.", table.copy)])
    exhibit = Exhibit(
        "influence_by_row",
        "Leaving out each row",
        "How each eigenvalue moves without the row, and by how many degrees the kept components "
        "turn. The most influential rows come first.",
        lambda: table.sort_values("angle", ascending=False, kind="stable"),
        per_row=True,
    )
    return Section("Influence", [exhibit])
