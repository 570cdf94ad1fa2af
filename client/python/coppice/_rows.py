"""Frames, arrays and iterables as a stream of examples."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from ._errors import Invalid, warn
from ._values import is_a, name_of

SLICE_ROWS = 2000

_END = object()


def is_sparse(table: Any) -> bool:
    return hasattr(table, "tocsr")


def count_of(rows: Any) -> int | None:
    if is_sparse(rows):
        return int(rows.shape[0])
    return len(rows) if isinstance(rows, Sized) else None


def examples_of(X: Any, **columns: Any) -> tuple[Iterator[dict[str, Any]], int | None]:
    """The examples, and how many there are if that is known beforehand.

    Each of `columns` is None, has a value for each row, or names a column that is taken out of X.
    """
    columns = {field: each for field, each in columns.items() if each is not None}
    named = {field: each for field, each in columns.items() if isinstance(each, str)}
    for field, name in named.items():
        if not is_a(X, "pandas", "DataFrame") or name not in X.columns:
            raise Invalid("invalid_field", f"{field}={name!r} names no column of a DataFrame X")
        columns[field] = X[name]
    if X is not None:
        columns = {"x": X.drop(columns=list(named.values())) if named else X, **columns}
    streams = {field: rows_of(each, field) for field, each in columns.items()}
    counts = {field: n for field, each in columns.items() if (n := count_of(each)) is not None}
    if len(set(counts.values())) > 1:
        raise Invalid("wrong_length", "the lengths differ: " +
                      ", ".join(f"{field} has {n} rows" for field, n in counts.items()))
    indexes = [each.index for each in columns.values()
               if is_a(each, "pandas", "DataFrame", "Series")]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        warn("the arguments' indexes differ, and their rows are paired by position; "
             "align them, or pass arrays")
    return _zipped(streams), next(iter(counts.values()), None)


def _zipped(streams: dict[str, Iterable[Any]]) -> Iterator[dict[str, Any]]:
    for values in itertools.zip_longest(*streams.values(), fillvalue=_END):
        example = dict(zip(streams, values))
        for field, value in example.items():
            if value is _END:
                raise Invalid("wrong_length", f"{field} has fewer rows than the other arguments")
        yield example


def rows_of(table: Any, field: str) -> Iterable[Any]:
    if field == "x" and is_a(table, "pandas", "Series") and not _holds_rows(table):
        table = table.to_frame()
    if is_a(table, "pandas", "DataFrame"):
        names = [name_of(column) for column in table.columns]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise Invalid("duplicate_key", f"{field} has two columns named {twice!r}")
        return _frame_rows(table, names)
    if is_sparse(table):
        return _sparse_rows(table.tocsr())
    if is_a(table, "numpy", "matrix"):
        table = table.A
    if isinstance(table, (Mapping, str, bytes)) or not isinstance(table, Iterable):
        raise Invalid("invalid_field", f"{field} has the type {type(table).__name__}; give a "
                                       "frame, an array or an iterable with an item for each row")
    return table


def _holds_rows(series: Any) -> bool:
    return len(series) > 0 and isinstance(series.iloc[0], Mapping)


def _frame_rows(frame: Any, names: list[str]) -> Iterator[dict[str, Any]]:
    """Reads by column, which keeps each one's type, and by slice, which bounds the memory."""
    for start in range(0, len(frame), SLICE_ROWS):
        part = frame.iloc[start:start + SLICE_ROWS]
        columns = [column.tolist() for _, column in part.items()]
        for row in range(len(part)):
            yield {name: column[row] for name, column in zip(names, columns)}


def _sparse_rows(matrix: Any) -> Iterator[dict[int, Any]]:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    for start, end in itertools.pairwise(matrix.indptr):
        yield dict(zip(matrix.indices[start:end].tolist(), matrix.data[start:end].tolist()))


def coded_columns(X: Any) -> list[str]:
    """The categorical columns whose levels the daemon would take for numbers."""
    if is_a(X, "pandas", "Series"):
        X = X.to_frame()
    if not is_a(X, "pandas", "DataFrame"):
        return []
    return [name_of(name) for name, dtype in X.dtypes.items()
            if dtype.name == "category" and any(map(_looks_numeric, dtype.categories))]


def _looks_numeric(level: Any) -> bool:
    try:
        float(str(level))
    except ValueError:
        return False
    return True
