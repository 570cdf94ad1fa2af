"""The worlds in which choosers are compared: tables played as bandits, and seeded simulations."""

from __future__ import annotations

import csv
import math
import random
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple

Inputs = dict[str, Any]
Candidate = dict[str, Any]  # as the API takes it: an id, and perhaps an x


class Visit(NamedTuple):
    x: Inputs
    candidates: list[Candidate]
    means: list[float]  # each candidate's expected reward, by which a choice is scored
    rewards: list[float]  # what the chooser would be told


def cell_value(text: str) -> float | str | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return text or None


def table(path: Path) -> Iterator[Visit]:
    """Each class of the last column is a candidate, and the right one earns 1."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        header, *rows = [[cell.strip() for cell in row] for row in csv.reader(file) if row]
    classes = sorted({row[-1] for row in rows})
    candidates = [{"id": name} for name in classes]
    for row in rows:
        right = [float(name == row[-1]) for name in classes]
        yield Visit(dict(zip(header, map(cell_value, row[:-1]))), candidates, right, right)


def logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


def clicks(draw: random.Random, means: list[float]) -> list[float]:
    luck = draw.random()
    return [float(luck < mean) for mean in means]


def normals(draw: random.Random, rows: int, columns: int, deviation: float) -> list[list[float]]:
    return [[draw.gauss(0, deviation) for _ in range(columns)] for _ in range(rows)]


def news(draw: random.Random, visits: int = 30000, change: bool = False, base: float = -3.3,
         live: int = 20, turnover: int = 100) -> Iterator[Visit]:
    """Articles come and go. A click depends on an article's own appeal, and on how its topic suits
    the visitor's group and age. The other inputs mean nothing."""
    topics = 6

    def article(number: int) -> tuple[Candidate, int, float]:
        topic = draw.randrange(topics)
        x = {"topic": f"t{topic}", "length": round(draw.uniform(1, 20), 1),
             "desk": f"d{draw.randrange(4)}"}
        return {"id": f"a{number}", "x": x}, topic, draw.gauss(0, 0.4)

    articles = [article(number) for number in range(live)]
    for visit in range(visits):
        if visit == 0 or (change and visit == visits // 2):
            taste, by_age = normals(draw, 5, topics, 0.6), normals(draw, 1, topics, 0.3)[0]
        if visit % turnover == turnover - 1:
            articles = [*articles[1:], article(live + visit)]
        group, age = draw.randrange(5), draw.gauss(0, 1)
        x = {"group": f"g{group}", "age": round(45 + 12 * age), "hour": draw.randrange(24),
             "device": f"m{draw.randrange(3)}", "region": f"r{draw.randrange(12)}",
             "noise": round(draw.gauss(0, 1), 3)}
        means = [logistic(base + appeal + taste[group][topic] + by_age[topic] * age)
                 for _, topic, appeal in articles]
        yield Visit(x, [candidate for candidate, _, _ in articles], means, clicks(draw, means))


def shop(draw: random.Random) -> Iterator[Visit]:
    """Ten of 200 products are on offer. Dear ones sell less, above all to the thrifty, and a sale
    brings the price times a log-normal quantity."""
    taste = normals(draw, 4, 5, 0.6)
    products = [(draw.randrange(5), draw.gauss(0, 0.8), draw.gauss(0, 0.3)) for _ in range(200)]
    listed = [{"id": f"p{number}",
               "x": {"kind": f"k{kind}", "price": round(30 * math.exp(dear), 2)}}
              for number, (kind, dear, _) in enumerate(products)]
    for _ in range(30000):
        group, offer = draw.randrange(4), draw.sample(range(200), 10)
        x = {"group": f"g{group}", "visits": draw.randrange(30), "source": f"s{draw.randrange(6)}"}
        chances = [logistic(-3 + appeal + taste[group][kind] - (0.4 + 0.4 * group) * dear)
                   for kind, dear, appeal in (products[i] for i in offer)]
        prices = [30 * math.exp(products[i][1]) for i in offer]
        quantity = draw.lognormvariate(-0.5, 1)
        yield Visit(x, [listed[i] for i in offer], [c * p for c, p in zip(chances, prices)],
                    [sold * price * quantity for sold, price in zip(clicks(draw, chances), prices)])


def layouts(draw: random.Random) -> Iterator[Visit]:
    """Eight fixed layouts, whose rates on each device are drawn anew every 10,000 visits."""
    candidates = [{"id": f"l{number}"} for number in range(8)]
    for visit in range(30000):
        if visit % 10000 == 0:
            overall, by_device = normals(draw, 1, 8, 0.5)[0], normals(draw, 3, 8, 0.3)
        device = draw.randrange(3)
        means = [logistic(-2.5 + a + b) for a, b in zip(overall, by_device[device])]
        yield Visit({"device": f"m{device}", "hour": draw.randrange(24)}, candidates, means,
                    clicks(draw, means))


def ratings(draw: random.Random) -> Iterator[Visit]:
    """No item comes twice. A noisy rating is bilinear in five numbers on either side."""
    weights = normals(draw, 5, 5, 0.15)
    for visit in range(8000):
        user, items = normals(draw, 1, 5, 1)[0], normals(draw, 10, 5, 1)
        wants = [sum(u * w for u, w in zip(user, row)) for row in weights]
        means = [3 + sum(w * v for w, v in zip(wants, item)) for item in items]
        noise = draw.gauss(0, 1)
        yield Visit({f"u{i}": round(u, 3) for i, u in enumerate(user)},
                    [{"id": f"i{visit}-{n}",
                      "x": {f"v{i}": round(v, 3) for i, v in enumerate(item)}}
                     for n, item in enumerate(items)], means, [mean + noise for mean in means])


def videos(draw: random.Random) -> Iterator[Visit]:
    """A click depends on the tags that a video shares with the viewer, and on its title's words."""
    lure = normals(draw, 1, 150, 0.25)[0]

    def video(number: int) -> tuple[Candidate, set[str], float]:
        tags = [f"tag{tag}" for tag in draw.sample(range(20), 2)]
        words = draw.sample(range(150), 5)
        x = {"tags": tags, "title": " ".join(f"w{word}" for word in words)}
        return {"id": f"v{number}", "x": x}, set(tags), sum(lure[word] for word in words)

    live = [video(number) for number in range(12)]
    for visit in range(20000):
        if visit % 50 == 49:
            live = [*live[1:], video(12 + visit)]
        likes = [f"tag{tag}" for tag in draw.sample(range(20), 3)]
        means = [logistic(-3 + appeal + len(tags.intersection(likes))) for _, tags, appeal in live]
        yield Visit({"likes": likes, "device": f"m{draw.randrange(3)}"},
                    [candidate for candidate, _, _ in live], means, clicks(draw, means))


SIMULATIONS: dict[str, Callable[[random.Random], Iterator[Visit]]] = {
    "news": news,
    "news-change": lambda draw: news(draw, change=True),
    "news-rare": lambda draw: news(draw, visits=50000, base=-5.3, live=10, turnover=1000),
    "shop": shop,
    "layouts": layouts,
    "ratings": ratings,
    "videos": videos,
}


def visits_of(world: str) -> list[Visit]:
    """A world is a CSV file, or a simulation's name, which may end in a colon and a seed."""
    name, _, seed = world.partition(":")
    if name in SIMULATIONS:
        return list(SIMULATIONS[name](random.Random(f"{name} {seed or 0}")))
    return list(table(Path(world)))


def name_of(world: str) -> str:
    return Path(world).name.removesuffix(".csv")
