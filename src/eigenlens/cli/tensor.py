"""eigenlens tensor"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import eigenlens as el
from eigenlens.cli.outputs import Outputs
from eigenlens.errors import InputError


def tensor(
    array: str,
    /,
    *,
    n_components: str,
    method: Literal["cp", "greedy", "tucker"] = "cp",
    center: Annotated[bool, Parameter(negative="--no-center")] = True,
    seed: int = 0,
    out: str | None = None,
    report: str | None = None,
    json: bool = False,
) -> None:
    """Analyse an array whose observations are themselves tables.

    Examples:

    ```
    eigenlens tensor spectra.npy --n-components 3 --report spectra.html
    eigenlens tensor video.npy --method tucker --n-components 5,9,9 --out tables
    ```

    Parameters
    ----------
    array
        A .npy file, with the observations on axis 0 and NaN for gaps.
    n_components
        How many components. For tucker also a rank for each axis, such as 4,3,2.
    method
        cp (the default) refines all terms together, greedy finds them one at a time, and tucker
        gives each axis orthogonal components.
    center
        Whether to subtract the mean observation, which is the default.
    seed
        The seed of the random starts.
    out
        A folder for the scores, factors and shares as CSV files, or an .xlsx or .json file.
    report
        One HTML file with the findings and figures, which opens offline.
    json
        Print one JSON object instead of the summary.
    """
    from eigenlens.arrays import is_sparse
    from eigenlens.cli.printing import print_document
    from eigenlens.data.files import read_array
    from eigenlens.options import ReadOptions

    ranks = _ranks(n_components)
    outputs = Outputs(report=report, out=out)
    outputs.check(array)
    values = read_array(array, ReadOptions())
    if values is None or is_sparse(values):
        raise InputError(f"{array} holds no dense NumPy array. Save the tensor with numpy.save.")
    fit = el.tensor_pca(values, ranks, method, center, seed=seed)
    document = replace(fit._document(), title=f"Tensor PCA of {Path(array).name}", inputs=[array])
    outputs.write(document)
    print_document(document, json)


def _ranks(text: str) -> int | list[int]:
    try:
        ranks = [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"n_components must be a whole number, or ranks such as 4,3,2, not {text!r}."
        ) from None
    return ranks if len(ranks) > 1 else ranks[0]
