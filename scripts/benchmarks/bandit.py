"""Plays tables and simulated worlds through a choice learner, against Vowpal Wabbit.

A world is a CSV file whose last column is a class, or a simulation: news, news-change, news-rare,
shop, layouts, ratings or videos, with an optional seed as in news:3. Without any, it plays every
simulation. The figure is the mean expected reward of the picks over one pass."""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, Callable

import peers
from bandit_worlds import SIMULATIONS, Visit, name_of, news, visits_of
from daemon import Daemon
from measure import PROGRAMS, alternate, cpu_microseconds
from streams import positive, print_row

LEARNER = "/v1/learners/bench"


def play(daemon: Daemon, definition: dict[str, Any], visits: list[Visit],
         batch: int) -> tuple[float, float]:
    """The mean reward, and the daemon's CPU microseconds for a choice and its reward."""
    earned: list[float] = []

    def send(route: str, bodies: list[dict[str, Any]]) -> Any:
        path = f"{LEARNER}/{route}"
        return daemon.batch(path, bodies) if batch > 1 else [daemon.call("POST", path, bodies[0])]

    def work() -> None:
        for start in range(0, len(visits), batch):
            some = visits[start:start + batch]
            rewards = []
            for visit, reply in zip(some, send("choose", [{"x": visit.x, "candidates":
                                                           visit.candidates} for visit in some])):
                chosen = [candidate["id"] for candidate in visit.candidates].index(reply["choice"])
                earned.append(visit.means[chosen])
                rewards.append({"id": reply["id"], "reward": visit.rewards[chosen]})
            send("reward", rewards)

    daemon.call("PUT", LEARNER, {"task": "choice", **definition})
    cpu_us = cpu_microseconds(daemon.process.pid, len(visits), work)
    daemon.call("DELETE", LEARNER)
    return fmean(earned), cpu_us


def ask_peer(folder: Path, call: str) -> str:
    return subprocess.check_output(
        [str(folder / "bin" / "python"), "-c", f"import bandit_peer; bandit_peer.{call}"],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parent)},
        text=True)


def peer_runs(world: str, options: argparse.Namespace) -> list[list[str]]:
    """The setting, reward and microseconds of each run: as recorded, or else measured anew."""
    record: Path | None = options.record
    lines = record.read_text().splitlines() if record and record.exists() else []
    lines = [line for line in lines if line.startswith(f"{name_of(world)}\t")]
    if not lines and options.peers:
        lines = ask_peer(options.peers, f"report({world!r})").splitlines()
        if record:
            with record.open("a") as file:
                print(*lines, sep="\n", file=file)
    return [line.split("\t")[1:] for line in lines]


def compare_rewards(daemon: Daemon, options: argparse.Namespace) -> None:
    print("| World | Visits | Candidates | Random | Best | Vowpal Wabbit's best setting | "
          "Its reward | Coppice | Ratio |\n|---|--:|--:|--:|--:|---|--:|--:|--:|")
    ratios = []
    for world in options.worlds or SIMULATIONS:
        visits = visits_of(world)
        reward = fmean(play(daemon, {"params": options.params, "seed": seed}, visits,
                            options.batch)[0] for seed in range(options.seeds))
        rival, ratio = ["", ""], ""
        if runs := peer_runs(world, options):
            setting, best, _ = max(runs, key=lambda run: float(run[1]))
            ratios.append(reward / float(best))
            rival, ratio = [f"`{setting}`", f"{float(best):#.3g}"], f"{ratios[-1]:.3f}"
        print_row(name_of(world), f"{len(visits):,}", str(len(visits[0].candidates)),
                  f"{fmean(fmean(visit.means) for visit in visits):#.3g}",
                  f"{fmean(max(visit.means) for visit in visits):#.3g}", *rival, f"{reward:#.3g}",
                  ratio)
    if ratios:
        print(f"\nReward over Vowpal Wabbit's best: geometric mean {geometric_mean(ratios):.3f}, "
              f"worst {min(ratios):.3f}; {sum(r > 1 for r in ratios)} of {len(ratios)} won.")


def compare_cost(daemon: Daemon, candidates: int, options: argparse.Namespace) -> None:
    count = max(300, 100000 // candidates)
    visits = list(news(random.Random(0), count, live=candidates))
    definition = {"params": options.params}
    alone = [str(PROGRAMS / "decision"), str(candidates), str(count)]

    def peer(measure: str) -> Callable[[], float]:
        return lambda: float(ask_peer(options.peers, f"{measure}({candidates}, {count})"))

    sides = {"learner": lambda: float(subprocess.check_output(alone)),
             "batched": lambda: play(daemon, definition, visits, 50)[1],
             "singly": lambda: play(daemon, definition, visits[:count // 5], 1)[1]}
    if options.peers:
        sides.update(core=peer("time_core"), package=peer("time_package"))
    samples = alternate(options.rounds, sides)
    print_row(f"{candidates:,}", *(f"{sample.median:,.0f}" for sample in samples.values()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench bandit", description=__doc__)
    parser.add_argument("worlds", nargs="*")
    parser.add_argument("--seeds", type=positive, default=1, help="default %(default)s")
    parser.add_argument("--batch", type=positive, default=1,
                        help="choices made before their rewards are sent; default %(default)s")
    parser.add_argument("--params", type=json.loads, default={}, help="such as '{\"features\": 0}'")
    parser.add_argument("--record", type=Path, metavar="FILE",
                        help="keep Vowpal Wabbit's results in FILE, and reuse those that it has")
    parser.add_argument("--cost", type=positive, nargs="+", metavar="N",
                        help="instead, time a decision of the news world among N candidates")
    parser.add_argument("--rounds", type=positive, default=3, help="of timing; default %(default)s")
    peers.add_options(parser)
    options = parser.parse_intermixed_args()
    for world in options.worlds:
        if world.partition(":")[0] not in SIMULATIONS and not Path(world).is_file():
            parser.error(f"{world} is neither a file nor a simulation")
    peers.prepare(options)
    with Daemon() as daemon:
        if not options.cost:
            compare_rewards(daemon, options)
            return
        print("| Candidates | The learner alone, µs | Daemon, batches of 50 | "
              "Daemon, single calls | Vowpal Wabbit's core | Its Python package |\n"
              "|--:|--:|--:|--:|--:|--:|")
        for candidates in options.cost:
            compare_cost(daemon, candidates, options)


if __name__ == "__main__":
    main()
