"""Telling a header of numbers, such as years or wavelengths, from a first row of data."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, Mask


@dataclass(frozen=True)
class TopRow:
    """The ways in which a row of numbers differs from the rows below it."""

    numbers: Floats
    apart: bool
    """Most lie far outside the range of their columns."""
    rounder: bool
    """They are whole, and the rest are not."""
    distinct: bool
    years: bool
    """They could be years, and most of the rest could not."""
    ordered: bool
    """They rise or fall throughout."""
    alone_ordered: bool
    """And the other rows do not."""
    even: bool
    """They rise or fall in nearly equal steps, and the other rows do not."""
    all_even: bool
    """They step evenly, but so do the other rows."""
    exact: bool
    """The steps are quite equal."""

    @classmethod
    def of(cls, top: Floats, below: Floats) -> TopRow:
        low, high = np.nanmin(below, axis=0), np.nanmax(below, axis=0)
        outside = (top < 2 * low - high) | (top > 2 * high - low)
        apart = bool(outside.mean() > 0.7) and len(below) > 2
        whole, distinct = not (top % 1).any(), len(set(top)) == len(top) > 1
        steps = len(top) > 2 and bool(steps_evenly(top[None])[0])
        even = steps and (apart or bool(steps_evenly(below).mean() < 0.2))
        ordered = len(top) > 3 and bool(_ordered(top[None])[0])
        years = whole and distinct and bool(like_years(top).all())
        return cls(
            numbers=top,
            apart=apart,
            rounder=whole and bool(np.mean(below % 1 > 0) > 0.6),
            distinct=distinct,
            years=years and (apart or bool(like_years(below).mean() < 0.5)),
            ordered=ordered,
            alone_ordered=ordered and bool(_ordered(below).mean() < 0.2),
            even=even,
            all_even=steps and not even,
            exact=even and np.allclose(np.diff(top, 2), 0, atol=1e-9 * np.abs(top).max()),
        )

    @property
    def surely_names(self) -> bool:
        count, unlike = len(self.numbers), self.apart or self.rounder
        return bool(
            (self.even and (unlike or count > 4))
            or (self.years and (unlike or (count > 2 and _ordered(self.numbers[None])[0])))
            or (self.ordered and self.apart)
            or (self.alone_ordered and (self.rounder or count > 8))
            or (self.rounder and self.numbers.tolist() == [0, 1])  # As pandas names two columns.
        )

    @property
    def possibly_names(self) -> bool:
        return (
            self.exact
            or self.years
            or (self.apart and self.distinct)
            or (self.all_even and self.rounder)
            or (self.alone_ordered and len(self.numbers) > 5)
        )


def like_years(values: Floats) -> Mask:
    return (values >= 1800) & (values <= 2100)


def _ordered(rows: Floats) -> Mask:
    return np.asarray(np.abs(np.sign(np.diff(rows)).sum(axis=1)) == rows.shape[1] - 1)


def steps_evenly(rows: Floats) -> Mask:
    """Which rows rise or fall in nearly equal steps."""
    steps = np.diff(rows, axis=1)
    usual = steps.mean(axis=1, keepdims=True)
    # On a long axis, such as wavenumbers turned into wavelengths, the step may drift.
    slack = 0.15 if steps.shape[1] < 10 else 0.9
    return np.asarray((np.abs(steps - usual) < slack * np.abs(usual)).all(axis=1))
