"""Scores streams of text, ids, tables and amounts through a real daemon, against strong peers.

The folder holds NAME.csv, with a header and the target last, and NAME.json, the learner's
definition. The loss is log loss or the root of the mean squared error, test-then-train from row
201 on. The peers' losses are read from the folder's peers.tsv (columns stream, peer, loss and
cpu_us), or measured anew with --peers."""

from __future__ import annotations

import argparse
import csv
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, Iterable

import peers
from daemon import Daemon
from job import Job, job_loss, read_job
from streams import add_learner_options, definitions, print_row, run, stream_paths


def outcomes(job: Job, replies: list[Any]) -> list[float]:
    if job.definition["task"] == "regression":
        return [reply["prediction"] or 0.0 for reply in replies]
    return [(reply["probabilities"] or {}).get(y, 0.0) for y, reply in zip(job.targets, replies)]


def peer_lines(path: Path, options: argparse.Namespace) -> Iterable[str]:
    if options.peers:
        return peers.run_job_peers(options.peers, path)
    recorded = path.parent / "peers.tsv"
    return recorded.read_text().splitlines() if recorded.exists() else []


def best_peer(path: Path, options: argparse.Namespace) -> dict[str, str] | None:
    rows = csv.DictReader(peer_lines(path, options), delimiter="\t")
    runs = [row for row in rows if row["stream"] == path.stem]
    return min(runs, key=lambda row: float(row["loss"])) if runs else None


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench jobs", description=__doc__)
    add_learner_options(parser, seeds=1)
    peers.add_options(parser)
    options = parser.parse_intermixed_args()
    paths = stream_paths(options)
    peers.prepare(options)

    print("| Stream | Rows | Best peer | Its loss | Its µs a row | Coppice | µs a row | Ratio |\n"
          "|---|--:|---|--:|--:|--:|--:|--:|")
    ratios, costs = [], []
    with Daemon() as daemon:
        for path in paths:
            job = read_job(path)
            runs = [run(daemon, {**job.definition, **definition}, job.examples)
                    for definition in definitions(options)]
            loss = fmean(job_loss(job, outcomes(job, one.replies)) for one in runs)
            costs.append(fmean(one.cpu_us for one in runs))
            rival, ratio = ["", "", ""], ""
            peer = best_peer(path, options)
            daemon.connection.close()  # the peers may outlast an idle connection
            if peer:
                ratios.append(loss / float(peer["loss"]))
                rival = [f"`{peer['peer']}`", peer["loss"], peer["cpu_us"]]
                ratio = f"{ratios[-1]:.3f}"
            print_row(job.name, f"{len(job.examples):,}", *rival, f"{loss:.5g}", f"{costs[-1]:.0f}",
                      ratio)
    print(f"\nCPU time: {fmean(costs):.0f} µs a row, as the mean over streams.")
    if ratios:
        print(f"Loss over the best peer's: geometric mean {geometric_mean(ratios):.3f}, "
              f"worst {max(ratios):.3f}; {sum(r < 1 for r in ratios)} of {len(ratios)} won.")


if __name__ == "__main__":
    main()
