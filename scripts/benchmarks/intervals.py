"""Whether a choice learner's probabilities and intervals are true, and its retries safe.

A site has six articles and four kinds of visitor, each of whom likes one article. The learner
serves it with its defaults, following a baseline in a fifth of the calls. As the world is known, so
is what each policy would have earned on the same visits."""

from __future__ import annotations

import argparse
import collections
import http.client
import json
import math
import random
import statistics
import threading
from typing import Any, Callable, NamedTuple

from daemon import Daemon
from streams import positive, print_row

LEARNER = "/v1/learners/site"
ARTICLES, KINDS, BATCH, FOLLOW = list(range(6)), 4, 50, 0.2
POLICIES = ("greedy", "uniform", "baseline", "rule")


class World(NamedTuple):
    liked: float  # the chance of a success
    other: float
    amount: Callable[[random.Random], float]  # of one; its mean is 1

    def chance(self, kind: int, article: int) -> float:
        return self.liked if article == kind else self.other


WORLDS = {
    "clicks": World(0.12, 0.01, lambda rng: 1),
    "lognormal": World(0.3, 0.03, lambda rng: rng.lognormvariate(-1.125, 1.5)),
    "pareto": World(0.3, 0.03, lambda rng: rng.paretovariate(1.5) / 3),
    "scarce": World(0.02, 0.002, lambda rng: 1)}
OFFERS = [json.dumps({"x": {"kind": f"k{kind}"}, "candidates": ARTICLES, "baseline": 0})
          for kind in range(KINDS)]


def rule(kind: int) -> int:
    """A policy for `evaluate`, which suits half of the visitors."""
    return kind if kind < 2 else 5


def best_of(made: dict[str, Any]) -> int:
    """The ranking has the choice first, whatever the learner thinks of it."""
    first, second = map(int, made["ranking"][:2])
    merits = [made["probabilities"][str(each)] - FOLLOW * (each == 0) for each in (first, second)]
    tied = math.isclose(merits[0], merits[1], rel_tol=1e-12)
    return min(first, second) if tied else first if merits[0] > merits[1] else second


def serve(daemon: Daemon, world: World, seed: int, visits: int,
          floor: float) -> dict[str, tuple[Any, float]]:
    """Each policy's estimate, and the truth."""
    rng, wishes = random.Random(seed), []
    truths = dict.fromkeys(POLICIES, 0.0)
    daemon.call("PUT", LEARNER, {"task": "choice", "seed": seed, "params": {
        "follow": FOLLOW, "floor": floor, "keep_history": 1e6}})
    for done in range(0, visits, BATCH):
        kinds = [rng.randrange(KINDS) for _ in range(min(BATCH, visits - done))]
        offers = f"[{','.join(OFFERS[kind] for kind in kinds)}]".encode()
        rewards = []
        for kind, made in zip(kinds, daemon.call("POST", LEARNER + "/choose", offers)):
            success = rng.random() < world.chance(kind, made["choice"])
            rewards.append({"id": made["id"], "reward": world.amount(rng) if success else 0})
            wishes.append({"id": made["id"], "choice": rule(kind)})
            for policy, pick in ("greedy", best_of(made)), ("baseline", 0), ("rule", rule(kind)):
                truths[policy] += world.chance(kind, pick) / visits
        daemon.call("POST", LEARNER + "/reward", rewards)
    truths["uniform"] = statistics.mean(world.chance(0, each) for each in ARTICLES)
    estimates = daemon.call("GET", LEARNER + "/metrics")["policies"]
    estimates["rule"] = daemon.call("POST", LEARNER + "/evaluate", {"decisions": wishes})
    daemon.call("DELETE", LEARNER)
    return {policy: (estimates[policy], truths[policy]) for policy in POLICIES}


def report_coverage(daemon: Daemon, worlds: list[str], seeds: int, visits: int,
                    floor: float) -> None:
    print_row("Rewards", *POLICIES, "greedy above uniform")
    for name in worlds:
        runs = [serve(daemon, WORLDS[name], seed, visits, floor) for seed in range(seeds)]
        held = [sum(estimate["low"] is not None and estimate["low"] <= truth <= estimate["high"]
                    for estimate, truth in (run[policy] for run in runs)) for policy in POLICIES]
        apart = sum(run["greedy"][0]["low"] is not None
                    and run["greedy"][0]["low"] > run["uniform"][0]["high"] for run in runs)
        print_row(name, *(f"{count / seeds:.1%}" for count in (*held, apart)))


def report_frequencies(daemon: Daemon, draws: int) -> None:
    """Pearson's statistic over whole pages, which should be near its degrees of freedom."""
    rng = random.Random(0)
    daemon.call("PUT", LEARNER, {"task": "choice", "params": {"follow": 0.5, "floor": 0.2}})
    daemon.call("POST", LEARNER + "/update", [
        {"candidates": ARTICLES, "choice": i % 6, "probability": 1 / 6,
         "reward": int(rng.random() < 0.3 + 0.05 * (i % 6))} for i in range(300)])
    cases: list[dict[str, Any]] = [{}, {"baseline": 0}, {"slots": 3},
                                   {"slots": 3, "baseline": [0, 1]}]
    print_row("Call", "Pages", "Their chances", "Chi-squared")
    for more in cases:
        seen: collections.Counter[tuple[int, ...]] = collections.Counter()
        said = {}
        for _ in range(draws // 1000):
            for made in daemon.call("POST", LEARNER + "/choose",
                                    [{"candidates": ARTICLES, **more}] * 1000):
                page = tuple(made.get("choices", [made["choice"]]))
                said[page] = math.prod(made.get("slot_probabilities", [made["probability"]]))
                seen[page] += 1
        total = sum(seen.values())
        statistic = sum((seen[page] - total * chance) ** 2 / (total * chance)
                        for page, chance in said.items())
        print_row(str(more), str(len(said)), f"{sum(said.values()):.5f}", f"{statistic:.1f}")
    daemon.call("DELETE", LEARNER)


def report_kills(daemon: Daemon, kills: int) -> None:
    """Each call is sent until it is answered, and each choose once more after that. Even visits
    have ids of their own, and odd ones only keys."""
    rng = random.Random(0)
    daemon.call("PUT", LEARNER, {"task": "choice"})
    visit = changed = 0
    killer = threading.Timer(0, lambda: None)
    killer.start()

    def insist(route: str, body: Any, key: str | None) -> Any:
        nonlocal kills
        while True:
            try:
                return daemon.request("POST", LEARNER + route, body,
                                      {"Idempotency-Key": key} if key else {}).json
            except (OSError, http.client.HTTPException):
                daemon.restart()
                kills -= 1

    armed = None
    while kills > 0:
        if armed is not daemon.process:
            armed = daemon.process
            killer = threading.Timer(rng.uniform(0.005, 0.03), armed.kill)
            killer.start()
        offer = {"id": None if visit % 2 else f"v{visit}", "candidates": list(range(50))}
        first, again = (insist("/choose", offer, f"c{visit}" if visit % 2 else None)
                        for _ in range(2))
        changed += first != again
        insist("/reward", {"id": first["id"], "reward": visit}, f"r{visit}" if visit % 2 else None)
        visit += 1
    killer.join()
    daemon.restart()
    metrics = daemon.call("GET", LEARNER + "/metrics")
    daemon.call("DELETE", LEARNER)
    print(f"{visit} visits; {changed} retries chose otherwise; {metrics['step']} rewards counted, "
          f"with a mean of {metrics['mean_reward']} for {(visit - 1) / 2}; "
          f"{metrics['pending']} still wait")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="*", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--seeds", type=positive, default=200)
    parser.add_argument("--visits", type=positive, default=4000, help="for each seed")
    parser.add_argument("--floor", type=float, default=0.01)
    parser.add_argument("--draws", type=positive, default=50000, help="for each kind of call")
    parser.add_argument("--kills", type=positive, default=100)
    options = parser.parse_args()
    with Daemon() as daemon:
        report_frequencies(daemon, options.draws)
        report_kills(daemon, options.kills)
        report_coverage(daemon, options.worlds, options.seeds, options.visits, options.floor)


if __name__ == "__main__":
    main()
