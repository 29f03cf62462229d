"""eigenlens analyze"""

from typing import Annotated

from cyclopts import Parameter

import eigenlens as el
from eigenlens.cli.flags import FitFlags
from eigenlens.errors import InputError


def analyze(
    data: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    matrix: bool = False,
    n_observations: int | None = None,
    json: bool = False,
    flags: FitFlags | None = None,
) -> None:
    """Analyse a table, and say what its components mean.

    Examples:

    ```
    eigenlens analyze penguins.csv
    eigenlens analyze spectra.xlsx --scale none --n-components 3
    eigenlens analyze athletes.csv --supplementary rank,points --json
    eigenlens analyze correlations.csv --matrix --n-observations 145
    ```

    Parameters
    ----------
    data
        A data file, a folder of Parquet files, or - for standard input.
    matrix
        The file holds a covariance or correlation matrix.
    n_observations
        How many observations the matrix is based on.
    json
        Print one JSON object instead of the summary.
    """
    from eigenlens.cli.printing import print_sections
    from eigenlens.present.json_form import fit_fields, json_text

    options = (flags or FitFlags()).keywords()
    if n_observations is not None and not matrix:
        raise InputError("n_observations describes a matrix, so it needs --matrix.")
    fit = el.pca_from_matrix(data, n_observations, **options) if matrix else el.pca(data, **options)
    sections = fit._sections()
    if json:
        print(json_text(fit_fields(fit._views), sections))
    else:
        print_sections(sections)
