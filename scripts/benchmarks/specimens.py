"""A small learner of each algorithm and task that a daemon has, and calls to feed it."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Any

from daemon import Client

# Applied wherever an algorithm has the parameter, so that states are small and samples are thinned.
SMALL = {"features": 6, "max_features": 8, "max_rules": 6, "window": 64, "search_every": 16,
         "metrics_window": 20, "trace_every": 7, "trace_keep": 6}


@dataclass
class Specimen:
    algorithm: str
    task: str
    params: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.algorithm}-{self.task}"

    @property
    def path(self) -> str:
        return "/v1/learners/" + self.name

    @property
    def definition(self) -> dict[str, Any]:
        actions = {"actions": ["left", "right"]} if self.task == "control" else {}
        return {"task": self.task, "algorithm": self.algorithm, "seed": 5, "params": self.params,
                **actions}

    def example(self, rng: random.Random) -> dict[str, Any]:
        size, lit, colour = round(rng.gauss(0, 1), 3), rng.random() < 0.5, rng.choice("rgb")
        score = round(2 * size + (1 if lit else -1) + (colour == "r"), 3)
        if self.algorithm == "elf":  # which takes booleans only
            return {"x": {"large": size > 0, "lit": lit, "red": colour == "r"}, "y": score}
        x = {"size": size, "lit": lit, "colour": colour}
        if self.task == "choice":  # a logged decision
            choice = rng.choice("rgb")
            candidates = [{"id": each, "x": {"warm": each == "r"}} for each in "rgb"]
            return {"x": x, "candidates": candidates, "choice": choice, "probability": 1 / 3,
                    "reward": int(choice == colour)}
        return {"x": x, "y": score if self.task == "regression" else "high" if score > 0 else "low"}

    def late(self, rng: random.Random, name: str) -> list[tuple[str, Any]]:
        """The routes and bodies of a question that waits under an id, and of its answer."""
        example = self.example(rng)
        if self.task != "choice":
            return [("predict", {"id": name, "x": example["x"]}),
                    ("update", {"id": name, "y": example["y"]})]
        slots = rng.randint(1, 2)
        return [("choose", {"id": name, "x": example["x"], "candidates": example["candidates"],
                            "slots": slots}),
                *(("reward", {"id": name, "slot": slot, "reward": rng.randint(0, 1)})
                  for slot in range(slots))]

    def episode(self, rng: random.Random, name: str, steps: int) -> list[dict[str, Any]]:
        turns = [{"episode": name, "x": self.example(rng)["x"], "reward": rng.randint(-1, 1)}
                 for _ in range(steps + 1)]
        del turns[0]["reward"], turns[-1]["x"]
        turns[-1]["terminated"] = True
        return turns

    def lessons(self, rng: random.Random, steps: int) -> list[tuple[str, Any]]:
        """Routes and bodies that teach it this many steps."""
        if self.task == "control":
            return [("act", turn) for turn in self.episode(rng, "lesson", steps)]
        return [("update", [self.example(rng) for _ in range(steps)])]


def small_params(algorithm: dict[str, Any], task: str) -> dict[str, Any]:
    return {param["name"]: max(SMALL[param["name"]], param["min"]) for param in algorithm["params"]
            if param["name"] in SMALL and task in param["defaults"]}


def specimens(client: Client) -> list[Specimen]:
    return [Specimen(algorithm["name"], task, small_params(algorithm, task))
            for algorithm in client.call("GET", "/v1/algorithms")["algorithms"]
            for task in algorithm["tasks"]]
