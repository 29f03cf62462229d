"""A whole fit of rows, and the changes to one that need no new options."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from eigenlens.arrays import Floats
from eigenlens.data.dataset import Dataset
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis, Training
from eigenlens.fitting.decompose import decompose, require_rank
from eigenlens.fitting.estimate import estimate
from eigenlens.fitting.missing.nipals import decompose_by_nipals
from eigenlens.fitting.pairs.weighting import weigh_pairs
from eigenlens.fitting.retention import Rules
from eigenlens.fitting.screening import screen
from eigenlens.options import Options, check_whole
from eigenlens.spectrum.covariance import matrix_of
from eigenlens.spectrum.problem import TooRoughError
from eigenlens.threads import blas_limit
from eigenlens.words import counted, named, quoted, suggestion


def analyse(dataset: Dataset, options: Options) -> Analysis:
    with blas_limit(options.threads):
        paired = options.classes is not None or options.pair_weights is not None
        try:
            single = not paired and float(dataset.precision.min()) > 1e-8
            return _analyse(dataset, options, single=single)
        except TooRoughError:
            return _analyse(dataset, options, single=False)


def keeping(analysis: Analysis, count: int) -> Analysis:
    """The same fit with another number of components, computing more if it must."""
    check_whole("The number of components", count)
    model = analysis.model
    basis = replace(model.basis, method=replace(model.basis.method, rule=None))
    spectrum, formed = model.spectrum, model.spectrum.eigenvectors.shape[1]
    if spectrum.following is None:
        require_rank(count, spectrum)
    if count > formed:
        if analysis.problem is None:
            raise InputError(f"The model holds only {formed} components. Fit the rows for more.")
        if analysis.training is None:
            spectrum = decompose(analysis.problem, Rules(basis), count, ()).spectrum
        else:
            options = with_count(analysis.options, count)
            model = analyse(analysis.training.dataset, options).model
            model = replace(model, given_names=analysis.model.given_names)
            spectrum = model.spectrum
    model = replace(model, basis=basis, spectrum=spectrum, n_components=int(count))
    return replace(analysis, model=model, options=with_count(analysis.options, count))


def full_matrix(analysis: Analysis) -> Floats | None:
    """The matrix analysed, formed now if the route did not need it. None if nothing gives it."""
    problem, spectrum = analysis.problem, analysis.model.spectrum
    if problem is not None and problem.matrix is not None:
        return problem.matrix
    if spectrum.following is None and spectrum.eigenvectors.shape[1] == len(spectrum.eigenvalues):
        return (spectrum.eigenvectors * spectrum.eigenvalues) @ spectrum.eigenvectors.T  # type: ignore[no-any-return]
    return None if problem is None or problem.rows is None else matrix_of(problem.rows)


def with_count(options: Options, count: int) -> Options:
    return replace(options, n_components=count, retain="auto", min_share=None)


def renaming(analysis: Analysis, new_names: Mapping[Hashable, Hashable]) -> Analysis:
    model = analysis.model
    before = model.component_names(len(model.spectrum.eigenvalues))
    after = renamed(before, new_names)
    given = tuple((j, name) for j, name in enumerate(after) if name != f"PC{j + 1}")
    return replace(analysis, model=replace(model, given_names=given))


def renamed(names: Sequence[Hashable], new_names: Mapping[Hashable, Hashable]) -> list[Hashable]:
    if not isinstance(new_names, Mapping):
        raise InputError(f"rename takes a mapping, such as {{{names[0]!r}: 'size'}}.")
    for name in new_names.keys() - set(names):
        raise InputError(f"There is no component {quoted(name)}. {suggestion(name, names)}")
    after = [new_names.get(name, name) for name in names]
    if len(set(after)) < len(after):
        repeated = {name for name in new_names.values() if after.count(name) > 1}
        raise InputError(f"Two components cannot both be called {named(repeated)}.")
    return after


def _analyse(dataset: Dataset, options: Options, single: bool) -> Analysis:
    found = estimate(dataset, screen(dataset, options, single), options)
    weighted = weigh_pairs(found, dataset, options) if found.basis.method.pairs else None
    found = found if weighted is None else weighted.estimate
    screened, rules = found.screened, Rules(found.basis)
    notes = (*dataset.notes, *screened.losses)
    if weightless := screened.survey.weightless:
        notes += (f"Scored but not fitted: {counted(weightless, 'row')} of weight 0.",)
    if screened.missing == "nipals":
        divisor = screened.moments.divisor(options.ddof, found.basis.method.weights == "frequency")
        model = decompose_by_nipals(screened.shown, rules, divisor, options.n_components, notes)
    else:
        model = decompose(found.problem, rules, options.n_components, notes)
    if weighted is not None:
        model = weighted.finished(model)

    survey, held_out = screened.survey, dataset.held_out
    if held_out is not None and screened.set_aside:
        held_out = held_out.then(lambda block: block.variables(screened.columns))
    training = Training(
        dataset
        if dataset.source.private
        else replace(dataset, source=survey.protect(survey.source)),
        survey.protect(screened.shown),
        held_out,
        screened.moments,
        None if survey.preview is None else survey.preview[:, screened.columns],
        None if survey.last_row is None else survey.last_row[screened.columns],
    )
    problem = found.problem
    if problem.rows is not None and not problem.rows.source.private:
        problem = replace(
            problem, rows=replace(problem.rows, source=survey.protect(screened.fitted))
        )
    return Analysis(model, rules, options, problem, training, screened.losses, dataset.path)
