"""Names of columns and components, which pandas lets be nearly anything."""

import datetime
import math
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.model.saved.container import DamageError
from eigenlens.model.saved.forms import Form, Reader, Writer

DEEPEST = 8


class Name(Form):
    """Text, a number, a flag or null as it is, and anything else as a list led by its kind.

    A name of a kind not listed is saved as its text, by which columns are matched anyway.
    """

    def write(self, value: Any, writer: Writer) -> Any:
        return _stored(value, DEEPEST)

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        try:
            return _name(stored, DEEPEST)
        except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
            raise DamageError(f"{place} holds something that is not a name") from error


NAME = Name()


def _stored(name: Any, depth: int) -> Any:
    match name:
        case None | str() | bool() | int():
            return name
        case float() if math.isfinite(name):
            return name
        case np.integer() | np.bool_():
            return name.item()
        case tuple() if depth:
            return ["tuple", *(_stored(part, depth - 1) for part in name)]
        case datetime.datetime() if name is not pd.NaT:
            return ["timestamp", name.isoformat()]
        case datetime.date() if name is not pd.NaT:
            return ["date", name.isoformat()]
        case pd.Timedelta():
            return ["duration", name.isoformat()]
        case pd.Period():
            return ["period", name.ordinal, name.freqstr]
        case pd.Interval() if depth and name.length != math.inf:
            return ["interval", _stored(name.left, 0), _stored(name.right, 0), name.closed]
    return str(name)


def _name(stored: Any, depth: int) -> Any:
    match stored:
        case None | str() | bool() | int():
            return stored
        case float() if math.isfinite(stored):
            return stored
        case ["tuple", *parts] if depth:
            return tuple(_name(part, depth - 1) for part in parts)
        case ["timestamp", str(text)]:
            return pd.Timestamp(text)
        case ["date", str(text)]:
            return datetime.date.fromisoformat(text)
        case ["duration", str(text)]:
            return pd.Timedelta(text)
        case ["period", int(ordinal), str(frequency)]:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case ["interval", left, right, str(closed)] if depth:
            return pd.Interval(_name(left, 0), _name(right, 0), closed)
    raise ValueError(stored)
