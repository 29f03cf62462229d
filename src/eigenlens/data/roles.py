"""Which columns are analysed, which label the rows, and which are only shown."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from eigenlens.data.confirming import Guesses, confirmed
from eigenlens.data.guesses import (
    Kind,
    guess_kinds,
    guess_label,
    has_few_levels,
    may_be_codes,
    may_be_saved_index,
    names_labels,
)
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import Names, Options, as_names, is_name
from eigenlens.words import named, quoted, suggestion


@dataclass(frozen=True)
class Roles:
    variables: tuple[Hashable, ...]
    label: Hashable | None = None
    weights: Hashable | None = None
    classes: Hashable | None = None
    numbers: tuple[Hashable, ...] = ()
    """Supplementary numeric columns."""
    categories: tuple[Hashable, ...] = ()
    """Supplementary categorical columns."""
    guesses: Guesses | None = None
    """What remains to be checked of a table that is read in parts."""
    notes: tuple[str, ...] = ()

    @property
    def extras(self) -> list[Hashable]:
        return [*self.numbers, *self.categories]


def assign_roles(columns: Sequence[Hashable], options: Options, table: Table | None) -> Roles:
    """Follow the options and, for a `table` but not for an array, guess the rest."""
    given = {
        "id": None if options.id is False else options.id,
        "weights": options.weights if is_name(options.weights) else None,
        "columns": options.columns,
        "exclude": options.exclude,
        "supplementary": options.supplementary,
        "categories": options.categories,
    }
    chosen = {option: find_columns(names, columns, option) for option, names in given.items()}
    classes = find_columns(
        options.classes if is_name(options.classes, of_text=True) else (), columns, "classes"
    )
    _check_one_role_each(chosen, classes)
    spoken_for = {name for names in chosen.values() for name in names}.union(classes)

    kinds = guess_kinds(table, spoken_for - set(chosen["supplementary"])) if table else {}
    kinds, seen = confirmed(table, kinds) if table else (kinds, {})
    guessed = {name: kind for name, kind in kinds.items() if name not in spoken_for}
    if options.id is False:
        guessed = {name: kind for name, kind in guessed.items() if kind is not Kind.IDENTIFIERS}
    found_label = guess_label(table, guessed) if table and options.id is None else None

    guessing = options.columns is None
    if not guessing:
        elsewhere = {*chosen["exclude"], *chosen["supplementary"], *chosen["categories"]}
        variables = [name for name in chosen["columns"] if name not in elsewhere]
    elif spoken_for or guessed:
        variables = [name for name in columns if name not in spoken_for and name not in guessed]
    else:
        variables = list(columns)
    if table:
        by_default = [n for n in guessed if guessing and not names_labels(n)]
        for name in [*by_default, *chosen["columns"], *chosen["supplementary"], *chosen["weights"]]:
            if name in table.faults and name not in (*chosen["exclude"], *chosen["categories"]):
                raise InputError(table.faults[name])
    if not variables:
        raise InputError(_nothing_to_analyse(guessed))

    others = {name: kind for name, kind in guessed.items() if name != found_label}
    shown = [name for name in others if has_few_levels(seen[name])]
    levelled = [*chosen["categories"], *classes]
    numbers = [
        name
        for name in chosen["supplementary"]
        if kinds.get(name, Kind.IDENTIFIERS) is Kind.IDENTIFIERS and name not in levelled
    ]
    categories = [*(name for name in chosen["supplementary"] if name not in numbers), *levelled]
    categories = list(dict.fromkeys([*categories, *shown]))
    doubts = _index_notes(table, variables[0]) if table and guessing else []
    return Roles(
        variables=tuple(variables),
        label=next(iter(chosen["id"]), found_label),
        weights=next(iter(chosen["weights"]), None),
        classes=next(iter(classes), None),
        numbers=tuple(numbers),
        categories=tuple(categories),
        guesses=Guesses.of(table, guessed) if table and table.parts and guessing else None,
        notes=(*_notes(found_label, others, shown), *_code_notes(table, numbers), *doubts),
    )


def find_columns(wanted: Names | None, columns: Sequence[Hashable], option: str) -> list[Hashable]:
    """The columns that an option names. The text '2019' names a column 2019, and the reverse."""
    names = as_names(wanted)
    if not names:
        return []
    known = {str(name): name for name in columns}
    if isinstance(wanted, tuple) and str(wanted) in known:
        return [known[str(wanted)]]
    for name in names:
        if str(name) not in known:
            raise InputError(
                f"{option} names {quoted(name)}, but there is no such column. "
                + suggestion(name, columns)
            )
    return list(dict.fromkeys(known[str(name)] for name in names))


def _check_one_role_each(chosen: dict[str, list[Hashable]], classes: list[Hashable]) -> None:
    for option, names in (
        ("id", chosen["id"]),
        ("weights", chosen["weights"]),
        ("classes", classes),
    ):
        if len(names) > 1:
            raise InputError(f"{option} takes one column, not {named(names)}.")
        if names and names[0] in chosen["columns"]:
            raise InputError(
                f"Column {quoted(names[0])} is named in both {option} and columns. "
                "It can have only one role."
            )


def _nothing_to_analyse(guessed: dict[Hashable, Kind]) -> str:
    reasons = "; ".join(
        f"{named(names)}: {kind.value}" for kind, names in _by_kind(guessed).items()
    )
    return "There is no numeric column to analyse" + (
        f" ({reasons}). Name the variables in columns." if reasons else "."
    )


def _notes(
    label: Hashable | None, others: dict[Hashable, Kind], shown: list[Hashable]
) -> tuple[str, ...]:
    notes = [] if label is None else [f"Column {quoted(label)} labels the rows."]
    for is_shown, fate in ((True, "Shown as categories, not analysed"), (False, "Not analysed")):
        group = {name: kind for name, kind in others.items() if (name in shown) == is_shown}
        if group:
            parts = (
                f"{named(names, 12)} ({kind.value})" for kind, names in _by_kind(group).items()
            )
            notes.append(f"{fate}: {'; '.join(parts)}.")
    return tuple(notes)


def _code_notes(table: Table | None, numbers: list[Hashable]) -> list[str]:
    codes = [name for name in numbers if table and may_be_codes(table.frame[name])]
    note = (
        f"Shown as numbers, though they may be codes: {named(codes)}. "
        "If so, name them in the option categories."
    )
    return [note] if codes else []


def _index_notes(table: Table, first: Hashable) -> list[str]:
    note = (
        f"Column {quoted(first)} is analysed, but it had no name and may be an index that was "
        "saved with the table. If so, name it in the option id or exclude."
    )
    return [note] if may_be_saved_index(table, first) else []


def _by_kind(kinds: dict[Hashable, Kind]) -> dict[Kind, list[Hashable]]:
    groups: dict[Kind, list[Hashable]] = {}
    for name, kind in kinds.items():
        groups.setdefault(kind, []).append(name)
    return groups
