"""Recognising rows that sum up the others, by their arithmetic."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow.compute as pc

from eigenlens.arrays import Floats, Mask
from eigenlens.data.files.grammar import Texts

MOST_SUMMARY_ROWS = 10
TELLING_COLUMNS = 8
"""Subtotals show in any few columns, so a search for them looks at no more."""

TOTAL_WORD = re.compile(
    r"\b(\w*tota\w+|sum|\w*summe|somm[ae]|suma|(ins)?gesamt|ensemble|overall|mean|average|avg|media"
    r"|moyenne|mittelwert|разом|[ув]сього|итого|всего|сум+а|середнє|среднее)\b|[合总總小][计計]|平均",
    re.IGNORECASE,
)
_SUMMARY_WORD = re.compile(
    rf"{TOTAL_WORD.pattern}|^\d\d%$|\b(all|medi[ae]\w*|s\.?d|st\.? ?d\w*|dev\w*|écart|var|variance"
    r"|standardabweichung|min|minim\w+|max|ma(x|ss)im\w+|count|n|rows|records|range|sem?|cv|rsd"
    r"|q[13])\b|标准差",
    re.IGNORECASE,
)
"""Such a label never makes a row a total, but it lowers the proof that the arithmetic must give."""


def summary_labels(labels: Texts) -> Mask:
    """Those with a word such as Total or SD, unless most have it, as in 'medium 1'."""
    # Numbered labels are all alike to the search.
    alike = pc.replace_substring_regex(labels, r"\d{3,}", "000").dictionary_encode()
    found = map(_SUMMARY_WORD.search, alike.dictionary.to_pylist())
    words = np.array([re.sub(r"\d", "", word[0]) if word else "" for word in found])
    if not any(words):
        return np.zeros(len(labels), bool)
    words = words[alike.indices]
    _, which, counts = np.unique(words, return_inverse=True, return_counts=True)
    return np.asarray((words != "") & (counts[which] <= len(labels) / 2))


@dataclass(frozen=True, eq=False)
class Tally:
    """What a summary row might hold, for each column of some rows."""

    sample: Floats
    statistics: dict[str, Floats]

    @classmethod
    def of(cls, sample: Floats, blocks: Iterable[Floats] | None = None) -> Tally:
        """Of the sample itself, or of the blocks that it was taken from."""
        count, total, squares = np.zeros((3, sample.shape[1]))
        low, high = np.full((2, sample.shape[1]), np.nan)
        counts = (~np.isnan(sample)).sum(axis=0)
        ordered = np.sort(sample, axis=0)
        median = np.take_along_axis(ordered, np.stack([(counts - 1) // 2, counts // 2]), 0).mean(0)
        with np.errstate(all="ignore"):
            for block in [sample] if blocks is None else blocks:
                count += (~np.isnan(block)).sum(axis=0)
                total += np.nansum(block, axis=0)
                squares += np.nansum((block - median) ** 2, axis=0)
                low = np.fmin(low, np.fmin.reduce(block, axis=0, initial=np.nan))
                high = np.fmax(high, np.fmax.reduce(block, axis=0, initial=np.nan))
            squares -= count * (total / count - median) ** 2
            statistics = {
                "totals": total,
                "means": total / count,
                "standard deviations": np.sqrt(squares / (count - 1)),
                "population deviations": np.sqrt(squares / count),
                "variances": squares / (count - 1),
                "medians": median,
                "minima": low,
                "maxima": high,
                "counts": count,
            }
        return cls(sample, statistics)

    def with_sums(self, total: Floats, count: Floats) -> Tally:
        """For telling the totals or the means of other rows that are like the sample."""
        with np.errstate(all="ignore"):
            sums = {"totals": total, "means": total / count, "counts": count}
        return replace(self, statistics=self.statistics | sums)

    def explains_all(self, rows: list[int], values: Floats, hinted: Mask) -> dict[int, str]:
        """What each of these rows holds, or nothing unless all of them are summaries."""
        found = {row: self.explains(values[row], hinted[row]) for row in rows}
        # Below a row that is proven, a label such as 'SE' is believed.
        if found[rows[0]] and all(name or hinted[row] for row, name in found.items()):
            return {row: name or "statistics" for row, name in found.items()}
        return {}

    def explains(self, row: Floats, hinted: bool) -> str | None:
        """The statistic that a row holds, if it agrees too well for chance."""
        filled = ~np.isnan(row)
        if not filled.any() or len(self.sample) < (2 if hinted else 3):
            return None
        with np.errstate(all="ignore"):
            rounding = last_digit(row[None]) / 2 + 1e-9 * np.abs(row)
            # The cells may have been rounded after they were added up.
            count, digit = self.statistics["counts"], last_digit(self.sample[:200])
            slack = {"totals": digit * np.minimum(count / 2, np.sqrt(count)), "means": digit / 2}
            if not hinted:
                # In a series that doubles, each row is nearly the sum of those before it.
                slack["totals"] *= np.abs(row) > 2.5 * self._largest
            close = {
                name: np.abs(row - self.statistics[name]) <= rounding + slack.get(name, 0)
                for name in (self.statistics if hinted else slack)
            }
            if not (hinted or close["totals"].any() or close["means"][filled].all()):
                return None
            chance = self._chance(row, rounding + slack["totals"])
            if self._holds_totals(row, close, chance, hinted):
                return "totals"
            if hinted:
                exact = (name for name in close if close[name][filled].all() and name != "totals")
                return next(exact, None)
            chance = self._chance(row, rounding + slack["means"])
        # A designed experiment has few levels, and may well end with a run at their centre.
        levels = 1 + (np.diff(np.sort(self.sample, axis=0), axis=0) > 0).sum(axis=0)
        varied = filled & (chance < 0.2) & (levels >= min(len(self.sample), 20))
        certain = close["means"][filled].all() and chance[varied].prod() < 1e-6
        return "means" if certain else None

    @property
    def _largest(self) -> Floats:
        return np.fmax(np.abs(self.statistics["minima"]), np.abs(self.statistics["maxima"]))

    def _holds_totals(
        self, row: Floats, close: dict[str, Mask], chance: Floats, hinted: bool
    ) -> bool:
        filled, agrees = ~np.isnan(row), close["totals"]
        if hinted and agrees[filled].all():
            return True
        beyond = np.abs(row) > 1.5 * self._largest
        # Rates and percentages are averaged, or worked out anew, in a row of totals.
        telling = filled & (chance < 0.2) & (agrees | ~close["means"])
        proof = np.where(beyond, chance / 100, chance)[telling & agrees]
        enough = hinted and (beyond & agrees).any()
        enough = enough or (len(proof) >= telling.sum() / 2 and agrees.sum() >= filled.sum() / 3)
        return bool(enough and proof.prod() < (0.05 if hinted else 1e-5))

    def _chance(self, row: Floats, tolerance: Floats) -> Floats:
        """Roughly, how often an ordinary cell would come as close to each cell of this row."""
        hits = (np.abs(self.sample - row) <= tolerance).mean(axis=0)
        spread = np.fmax(self.statistics["standard deviations"], np.abs(row - self.sample[0]) / 3)
        return np.asarray(np.fmin(1, np.fmax(hits, tolerance / spread / 2)))


def last_digit(rows: Floats) -> Floats:
    """For each column, the unit of the last decimal place in use: 0.01 for 2.5 and 3.25."""
    unit = np.zeros(rows.shape[1])
    open_ = np.arange(rows.shape[1])
    for places in range(13):
        scaled = rows * 10.0**places
        goes_on = (np.abs(scaled - np.rint(scaled)) > 1e-13 * np.abs(scaled)).any(axis=0)
        if not goes_on.all():
            unit[open_[~goes_on]] = 10.0**-places
            open_, rows = open_[goes_on], rows[:, goes_on]
        if not len(open_):
            break
    return unit


def find_summaries(values: Floats, hinted: Mask) -> dict[int, str]:
    """The rows that sum up others, at the foot, in the middle or at the top, and what they hold."""
    # Totals show in any few columns, and a wide table should not pay for all of them.
    values = values[:, :: values.shape[1] // 100 + 1]
    found = within_table(values, hinted)
    rows = np.setdiff1d(np.arange(len(values)), list(found))
    for count in range(min(MOST_SUMMARY_ROWS, len(rows) - 2), 0, -1):
        if count > 2 and not hinted[rows[-count]]:
            continue
        tally = Tally.of(values[rows[:-count]])
        if foot := tally.explains_all(rows[-count:].tolist(), values, hinted):
            return found | foot
    if len(rows) > 3 and (name := Tally.of(values[rows[1:]]).explains(values[rows[0]], hinted[0])):
        found |= {int(rows[0]): name} if name == "totals" else {}
    return found


def within_table(values: Floats, hinted: Mask) -> dict[int, str]:
    """Rows that sum up the group above them or, as in a pivot table, the group below."""
    subtotals = ends_of_groups(values, hinted) or heads_of_groups(values, hinted)
    return _statistics_of_groups(values, hinted) | dict.fromkeys(subtotals, "subtotals")


def _statistics_of_groups(values: Floats, hinted: Mask) -> dict[int, str]:
    """Rows such as Mean and SD under each set of replicates. They must be labelled."""
    edges = np.flatnonzero(np.diff(hinted, prepend=False, append=False)).reshape(-1, 2).tolist()
    found: dict[int, str] = {}
    start = proven = 0
    for number, (first, stop) in enumerate(edges):
        if number > 2 * proven + 2:
            break
        rows = list(range(first, min(stop, first + MOST_SUMMARY_ROWS)))
        if first > start + 1 and (
            more := Tally.of(values[start:first]).explains_all(rows, values, hinted)
        ):
            found |= more
            proven += 1
        start = stop
    return found if proven > max(1, len(edges) / 2) else {}


def heads_of_groups(values: Floats, hinted: Mask) -> list[int]:
    """As `ends_of_groups`, from the foot upwards. The last row may be the grand total."""
    for last in (len(values) - 1, len(values) - 2):
        if last > 0 and (found := ends_of_groups(values[last::-1], hinted[last::-1])):
            return [last - row for row in reversed(found)]
    return []


def ends_of_groups(values: Floats, hinted: Mask) -> list[int]:
    """Rows that each sum all the rows since the one before, or several such groups."""
    few = np.asfortranarray(values[:, -TELLING_COLUMNS:])
    few = np.where(np.isnan(few), 0, few)
    found: list[int] = []
    groups: list[Floats] = []
    start = 0
    digit = cache(lambda: last_digit(few[:200]))

    def is_total(row: int) -> bool:
        # Two groups are proven, and the others need only add up.
        if len(found) > 1:
            apart = np.abs(few[start:row].sum(axis=0) - few[row])
            slack = digit() * (row - start + 1) / 2 + 1e-9 * np.abs(few[row])
            if (apart <= slack)[few[row] != 0].mean() > 0.5:
                return True
        return Tally.of(values[start:row]).explains(values[row], hinted[row]) == "totals"

    with np.errstate(all="ignore"):
        while row := next(filter(is_total, _near_sums(few, start)), None):
            groups.append(few[row])
            found.append(row)
            start = row + 1
            while start < len(few) and _sums_groups(few[start], groups):
                found.append(start)
                start += 1
    if len(found) == 1:
        # Alone, it must stand out as well. At the foot it is the table's own total.
        row = found[0]
        beyond = (np.abs(few[row]) > 1.5 * np.abs(few[:row]).max(axis=0)).mean() > 0.5
        inside = not hinted[row:].all() if hinted[row] else 4 < row < len(few) - 2
        return found if beyond and inside else []
    return found


def _near_sums(values: Floats, start: int) -> Iterator[int]:
    """The first few rows within 1% of the sum from `start`, in most columns."""
    left, stop, total = 10, start, np.zeros(values.shape[1])
    while stop < len(values) and left:
        first, stop = stop, stop + min(64 + 3 * (stop - start), 2**14)
        own = values[first:stop]
        sums = total + np.cumsum(own, axis=0)
        near = np.abs(sums / own - 2) < 0.01
        rows = np.flatnonzero(near.any(axis=1))
        rows = first + rows[2 * near[rows].sum(axis=1) > (own[rows] != 0).sum(axis=1)][:left]
        left, total = left - len(rows), sums[-1]
        yield from rows.tolist()


def _sums_groups(row: Floats, groups: list[Floats]) -> bool:
    """Whether a row is the total of the last so many groups, as a country's is of its regions."""
    sums = np.cumsum(groups[:-200:-1], axis=0)
    near = np.abs(sums - row) < 1e-3 * np.abs(row)
    return len(groups) > 1 and bool(row.any() and near[:, row != 0].all(axis=1).any())
