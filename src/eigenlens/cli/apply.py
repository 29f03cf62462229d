"""eigenlens apply"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import eigenlens as el
from eigenlens.cli.flags import ReadFlags
from eigenlens.cli.outputs import Outputs
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions, check_fraction

if TYPE_CHECKING:
    from eigenlens.methods.monitoring.limits import Limits

ALARM = 3


def apply(
    model: str,
    data: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    confidence: float = 0.95,
    fail_on_alarm: bool = False,
    json: bool = False,
    flags: ReadFlags | None = None,
    outputs: Outputs | None = None,
) -> int:
    """Score new rows with a saved model, and judge them against its control limits.

    Examples:

    ```
    eigenlens apply line.eigenlens today.csv --scores scored.csv
    eigenlens apply line.eigenlens today.csv --confidence 0.999 --fail-on-alarm
    ```

    Parameters
    ----------
    model
        A file written by analyze --save.
    data
        A data file, a folder of Parquet files, or - for standard input. Columns are matched by
        name.
    confidence
        The part of in-control rows that each limit lets pass, 0.95 unless given.
    fail_on_alarm
        Exit with status 3 if any row raises an alarm, after writing all outputs.
    json
        Print one JSON object instead of the summary.
    """
    from eigenlens.api.result import sections_of
    from eigenlens.cli.printing import print_document
    from eigenlens.data.new_rows import open_new_rows
    from eigenlens.methods.application import Application
    from eigenlens.model.projection import require_centres
    from eigenlens.present.sections.application import application_document, with_model

    check_fraction("--confidence", confidence)
    reading, outputs = ReadOptions(**(flags or ReadFlags()).keywords()), outputs or Outputs()
    outputs.check(model, data)
    fit = el.load(model)
    fitted = fit._analysis.model
    require_centres(fitted)
    limits, obstacles = _limits(fit, confidence)
    source, notes = open_new_rows(data, fitted.basis.schema, reading, threads=None)

    added = [columns for result in fit.saved for columns in result._row_columns()]
    write = (lambda more: outputs.write_scores(fitted, source, [more])) if outputs.scores else None
    outcome = Application(fitted, limits, added).run(source, write)

    document = application_document(fitted, limits, outcome, [*notes, *obstacles], (model, data))
    if outputs.report or outputs.out or outputs.figures:
        outputs.write(with_model(document, sections_of(fit, *fit.saved)))
    print_document(document, json, per_row=True)
    if not fail_on_alarm:
        return 0
    if outcome.tally is None:
        # Status 0 would tell a pipeline that the rows had been found in control.
        raise InputError(f"--fail-on-alarm has nothing to go by. {obstacles[0]}")
    if 0 < outcome.empty_rows == outcome.rows:
        raise InputError("--fail-on-alarm has nothing to go by, since no row has any value.")
    return ALARM if outcome.tally.alarms else 0


def _limits(fit: el.Fit, confidence: float) -> tuple[Limits | None, list[str]]:
    """The model's control limits, or else why it has none."""
    from eigenlens.methods.monitoring.limits import limits_for_new_rows

    try:
        return limits_for_new_rows(fit._analysis, fit._calibration, confidence), []
    except InputError as error:
        return None, [f"The rows were scored, but this model cannot monitor them. {error}"]
