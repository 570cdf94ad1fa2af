"""Python's, NumPy's and pandas' values as JSON. Neither library is imported for this."""

from __future__ import annotations

import datetime
import decimal
import enum
import json
import math
import sys
import uuid
from collections.abc import Mapping, Set
from typing import Any

from ._errors import Invalid

EXACT_INTEGERS = 2**53
DEPTH_LIMIT = 32  # above the daemon's; it is here to end a value that holds itself

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)


def is_a(value: Any, module: str, *classes: str) -> bool:
    """Nobody can hold a value of a module that has not been imported."""
    found = sys.modules.get(module)
    return found is not None and isinstance(value, tuple(getattr(found, c) for c in classes))


def encode(value: Any) -> bytes:
    return _ENCODER.encode(plain(value)).encode()


def text_of(label: Any) -> str:
    """The text by which the daemon knows a label or an id: 1, 1.0 and "1" are the same."""
    label = plain(label)
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return label if isinstance(label, str) else json.dumps(label)


def name_of(key: Any) -> str:
    """The levels of a column's name are joined as the daemon joins those of nested objects."""
    if isinstance(key, tuple):
        return ".".join(name_of(part) for part in key if part != "")
    return str(key)


def plain(value: Any, path: tuple[str | int, ...] = ()) -> Any:
    """`value` in JSON's own types, with None for all that means "missing"."""
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, float):
        if math.isinf(value):
            raise _unfit("invalid_number", path, "is infinite; send None for a missing value")
        return None if math.isnan(value) else value
    if type(value) is int:
        # The daemon reads numbers as doubles, in which two long ids could become one.
        return value if abs(value) < EXACT_INTEGERS else str(value)
    if len(path) > DEPTH_LIMIT:
        raise _unfit("too_deep", path[:3], f"is nested over {DEPTH_LIMIT} deep")
    if isinstance(value, dict):
        members = {key if type(key) is str else name_of(key): plain(item, (*path, key))
                   for key, item in value.items()}
        if len(members) < len(value):
            raise _unfit("duplicate_key", path, "has two keys with the same text")
        return members
    if isinstance(value, (list, tuple, range)) and not hasattr(value, "_asdict"):
        return [plain(item, (*path, place)) for place, item in enumerate(value)]
    return plain(_simpler(value, path), path)


def _simpler(value: Any, path: tuple[str | int, ...]) -> Any:
    if is_a(value, "numpy", "generic", "ndarray"):
        return _from_numpy(value, path)
    if (pandas := sys.modules.get("pandas")) is not None:
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, pandas.Series):
            if not value.index.is_unique:
                raise _unfit("duplicate_key", path, "has a name twice in its index")
            return dict(value.items())
        if isinstance(value, (pandas.Index, pandas.api.extensions.ExtensionArray)):
            return list(value)
        if isinstance(value, pandas.Period):
            return value.start_time
        if isinstance(value, pandas.Interval):
            return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, decimal.Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, (str, uuid.UUID)):
        return "".join(str(value))  # str() alone may return a subclass
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        # A set's order differs between runs, and a repeat must have the same bytes.
        return sorted(value, key=text_of)
    if isinstance(value, tuple):
        return getattr(value, "_asdict")()
    raise _no_json(value, path)


def _from_numpy(value: Any, path: tuple[str | int, ...]) -> Any:
    numpy, kind = sys.modules["numpy"], value.dtype.kind
    if value.ndim:
        # tolist() would turn times into counts of nanoseconds, and records into tuples.
        return list(value) if kind in "MmV" else value.tolist()
    if value is numpy.ma.masked:
        return None
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if kind == "M":
        return value.astype("datetime64[us]").item()
    if kind == "m":
        return float(value / numpy.timedelta64(1, "s"))
    if kind == "c":
        raise _no_json(value, path)
    return float(value) if kind == "f" else value.item()


def _no_json(value: Any, path: tuple[str | int, ...]) -> Invalid:
    return _unfit("invalid_field", path, f"has the type {type(value).__name__}, which JSON cannot "
                                         "hold; convert it to a number, a string or a list")


def _unfit(code: str, path: tuple[str | int, ...], why: str) -> Invalid:
    return Invalid(code, f"{'.'.join(map(name_of, path)) or 'the value'} {why}")
