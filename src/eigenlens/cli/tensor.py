"""eigenlens tensor"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import eigenlens as el
from eigenlens.errors import InputError


def tensor(
    array: Path,
    /,
    *,
    n_components: str,
    method: Literal["cp", "greedy", "tucker"] = "cp",
    center: Annotated[bool, Parameter(negative="--no-center")] = True,
    seed: int = 0,
    json: bool = False,
) -> None:
    """Analyse an array whose observations are themselves tables.

    Examples:

    ```
    eigenlens tensor spectra.npy --n-components 3 --report spectra.html
    eigenlens tensor video.npy --method tucker --n-components 5,20,20 --out results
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
    json
        Print one JSON object instead of the summary.
    """
    from eigenlens.arrays import is_sparse
    from eigenlens.cli.printing import print_sections
    from eigenlens.data.files import read_array
    from eigenlens.options import ReadOptions
    from eigenlens.present.json_form import json_text
    from eigenlens.present.sections.tensor import tensor_fields

    ranks = _ranks(n_components)
    values = read_array(array, ReadOptions())
    if values is None or is_sparse(values):
        raise InputError(f"{array} holds no dense NumPy array. Save the tensor with numpy.save.")
    fit = el.tensor_pca(values, ranks, method, center, seed=seed)
    if json:
        print(json_text(tensor_fields(fit._model), fit._sections()))
    else:
        print_sections(fit._sections())


def _ranks(text: str) -> int | list[int]:
    try:
        ranks = [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"n_components must be a whole number, or ranks such as 4,3,2, not {text!r}."
        ) from None
    return ranks if len(ranks) > 1 else ranks[0]
