"""eigenlens analyze"""

from typing import Annotated

from cyclopts import Parameter

import eigenlens as el
from eigenlens.cli.flags import WHOLE, FitFlags
from eigenlens.cli.follow_ups import FollowUps
from eigenlens.cli.outputs import FILES, Outputs
from eigenlens.errors import InputError


def analyze(
    data: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    matrix: bool = False,
    n_observations: Annotated[int | None, WHOLE] = None,
    save: Annotated[str | None, Parameter(group=FILES)] = None,
    json: bool = False,
    flags: FitFlags | None = None,
    follow_ups: FollowUps | None = None,
    outputs: Outputs | None = None,
) -> None:
    """Analyse a table, and say what its components mean.

    Examples:

    ```
    eigenlens analyze penguins.csv --report penguins.html
    eigenlens analyze spectra.xlsx --scale none --n-components 3
    eigenlens analyze athletes.csv --supplementary rank,points --json
    eigenlens analyze regions.csv --rotate varimax --regress investment --cluster ward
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
    save
        A file for the model, with any rotation, regression and clusters, for eigenlens apply.
    json
        Print one JSON object instead of the summary.
    """
    from eigenlens.cli.printing import print_document
    from eigenlens.model.saved.container import check_model_file

    follow_ups, outputs = follow_ups or FollowUps(), outputs or Outputs()
    options = follow_ups.prepare((flags or FitFlags()).keywords(), matrix)
    if n_observations is not None and not matrix:
        raise InputError("n_observations describes a matrix, so it needs --matrix.")
    if matrix and outputs.scores:
        raise InputError("--scores needs rows, and a matrix has none. Analyse the rows themselves.")
    outputs.check(data, also=save)
    if save:
        check_model_file(save, [data])
    with follow_ups.naming_flags():
        if matrix:
            fit = el.pca_from_matrix(data, n_observations, **options)
        else:
            fit = el.pca(data, **options)
    results = follow_ups.run(fit)
    document = fit._document(*results)
    outputs.write(document)
    if training := fit._analysis.training:
        more = [columns for result in results for columns in result._row_columns()]
        outputs.write_scores(fit._analysis.model, training.source, more)
    if save:
        from eigenlens.api.saving import Savable

        fit.save(save, *(result for result in results if isinstance(result, Savable)))
    print_document(document, json)
