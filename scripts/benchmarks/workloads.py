"""Rows of numbers, text and ids, as Coppice and Vowpal Wabbit each read them."""

from __future__ import annotations

import itertools
import random
from typing import Any, Callable

from measure import examples

Row = dict[str, Any]


def zipf(draw: random.Random, kinds: int) -> Callable[[int], list[int]]:
    """Draws ranks, the first far more often than the last, as words and customers come."""
    weights = list(itertools.accumulate(1 / rank for rank in range(1, kinds + 1)))
    return lambda count: draw.choices(range(kinds), cum_weights=weights, k=count)


def target_of(ranks: list[int]) -> float:
    return sum(rank % 7 - 3 for rank in ranks) / 10


def texts(count: int) -> list[Row]:
    """20 words out of 20,000."""
    draw = random.Random(1)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(3, 9)))
             for _ in range(20_000)]
    return [{"x": {"text": " ".join(words[rank] for rank in ranks)}, "y": target_of(ranks)}
            for ranks in map(zipf(draw, len(words)), [20] * count)]


def ids(count: int) -> list[Row]:
    """16 inputs, each with one of 100,000 ids."""
    return [{"x": {f"f{i}": f"u{rank:06x}" for i, rank in enumerate(ranks)}, "y": target_of(ranks)}
            for ranks in map(zipf(random.Random(1), 100_000), [16] * count)]


WORKLOADS: dict[str, Callable[[int], list[Row]]] = {"numbers": examples, "text": texts, "ids": ids}


def vw_lines(rows: list[Row]) -> str:
    def feature(name: str, value: Any) -> str:
        if name == "text":
            return str(value)
        return f"{name}={value}" if isinstance(value, str) else f"{name}:{value}"

    return "".join(f"{row['y']} | {' '.join(itertools.starmap(feature, row['x'].items()))}\n"
                   for row in rows)
