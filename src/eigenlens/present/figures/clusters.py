"""The tree of merges, and the rows coloured by cluster."""

from collections import defaultdict
from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.methods.clustering.record import Tree
from eigenlens.methods.clustering.tables import ClusterTables
from eigenlens.present.figures.cloud import axis_count, in_cloud
from eigenlens.present.figures.colouring import MOST_GROUPS, by_category
from eigenlens.present.figures.ordination import Ordination
from eigenlens.present.figures.scores import score_plot
from eigenlens.present.figures.style import (
    MUTED,
    Figure,
    Trace,
    axis,
    figure,
    group_style,
    named_axis,
)
from eigenlens.words import counted

ALL_LEAVES_UP_TO = 60
LEAVES_OF_MANY = 40


def dendrogram(tables: ClusterTables) -> Figure:
    """The tree lies on its side, so that names can be read. A large one shows only its top."""
    tree, count = tables.require_tree("A dendrogram"), len(tables.record.sizes)
    merges, n = tree.merges, len(tree.leaf_sizes)
    shown = n if n <= ALL_LEAVES_UP_TO else LEAVES_OF_MANY
    clusters = tree.leaf_clusters.tolist()
    for left in merges[:, 0].astype(int).tolist():
        clusters.append(clusters[left])
    tips = _tips(tree, clusters, shown)
    spots = {tip: (0.0, float(place)) for place, tip in enumerate(tips)}
    lines: dict[int, list[tuple[Any, Any]]] = defaultdict(list)
    for step in range(n - shown, n - 1):
        (x1, y1), (x2, y2) = (spots[int(branch)] for branch in merges[step, :2])
        height = merges[step, 2]
        spots[n + step] = (height, (y1 + y2) / 2)
        owner = clusters[n + step] if step < n - count else -1
        lines[owner] += [(x1, y1), (height, y1), (height, y2), (x2, y2), (None, None)]
    traces = [_branches(owner, lines[owner]) for owner in sorted(lines)]
    if count <= shown:
        traces += [_tip_marks(number, [clusters[tip] for tip in tips]) for number in range(count)]
    remark = "" if shown == n else f"The last {shown - 1} of {n - 1:,} merges are drawn. "
    if 1 < count < shown and merges[: n - count, 2].max() < merges[n - count :, 2].min():
        level = merges[n - count - 1 : n - count + 1, 2].mean()
        cut = _branches(-1, [(level, -0.5), (level, shown - 0.5)])
        traces.append(cut | {"line": {"color": MUTED, "width": 1, "dash": "dash"}})
        remark += f"The dashed line cuts the tree into {count} clusters."
    title, highest = f"Merge height ({tables.record.method.title()} linkage)", merges[:, 2].max()
    names = [_tip_name(tree, tip) for tip in tips]
    return figure(
        traces,
        "Dendrogram",
        remark.strip(),
        xaxis=axis(title, zeroline=False, range=[-0.015 * highest, 1.03 * highest]),
        yaxis=named_axis(names, range=[shown, -1], tickfont={"size": 11}),
        legend={"title": {"text": "cluster"}},
        height=max(340, 170 + 14 * shown),
    )


def cluster_scores(
    analysis: Analysis, tables: ClusterTables, x: Hashable = 1, y: Hashable | None = None
) -> Figure:
    membership = tables.require_tree("A figure of the clusters").membership
    ordination = Ordination(Interpretation(analysis))
    flat = y is None and axis_count(analysis.model) == 1
    axes = ordination.axes([x] if flat else [x, y], "A score plot")
    cloud = ordination.cloud(axes)
    numbers = in_cloud(cloud, analysis.require_rows("Clusters").source, membership.numbers)
    colouring = by_category("cluster", numbers)
    return score_plot(
        cloud, cloud.scores[:, axes], ordination.titles(axes), colouring, title="Clusters"
    )


def _tips(tree: Tree, clusters: list[int], shown: int) -> list[int]:
    """The branches at which the drawing ends, in an order in which no lines cross."""
    n = len(tree.leaf_sizes)
    tips, pending = [], [2 * n - 2]
    while pending:
        branch = pending.pop()
        if branch < 2 * n - shown:
            tips.append(branch)
        else:
            pair = tree.merges[branch - n, :2].astype(int).tolist()
            pending += sorted(pair, key=lambda part: (clusters[part], part), reverse=True)
    return tips


def _tip_name(tree: Tree, tip: int) -> Hashable:
    n = len(tree.leaf_sizes)
    if tip < n and tree.leaf_labels is not None:
        label = tree.leaf_labels[tip]
        # Among tips such as "3 rows", a bare number would read as a count.
        return f"row {label}" if n > ALL_LEAVES_UP_TO and isinstance(label, Integral) else label
    return counted(tree.leaf_sizes[tip] if tip < n else tree.merges[tip - n, 3], "row")


def _branches(cluster: int, corners: list[tuple[Any, Any]]) -> Trace:
    x, y = zip(*corners, strict=True)
    return {
        "mode": "lines",
        "x": list(x),
        "y": list(y),
        "line": {"color": MUTED if cluster < 0 else group_style(cluster)["color"], "width": 1.5},
        "legendgroup": str(cluster),
        "hovertemplate": "height %{x:.4~g}<extra></extra>",
        "showlegend": False,
    }


def _tip_marks(cluster: int, tip_clusters: list[int]) -> Trace:
    places = np.flatnonzero(np.equal(tip_clusters, cluster))
    return {
        "mode": "markers",
        "x": np.zeros(len(places)),
        "y": places,
        "name": str(cluster + 1),
        "marker": {"size": 7, **group_style(cluster)},
        "legendgroup": str(cluster),
        "showlegend": cluster < MOST_GROUPS,
        "hovertemplate": f"cluster {cluster + 1}<extra></extra>",
    }
