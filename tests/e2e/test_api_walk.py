"""A seeded walk through every kind of call. One learner takes it undisturbed. Its twin is killed,
stopped, read and sent single calls in place of batches, and must give the same replies."""

import json
import random
import signal

import pytest

from harness import Learner

VALUES = [0, 1.5, -3, 1e300, "red", "blue", "7", True, None, "2024-05-17T09:30:00Z", {"k": [1]}]
TYPES = ["auto", "auto", "number", "category", "time", "ignore"]


def draw_call(rng, task):
    def x():
        return {name: rng.choice(VALUES) for name in rng.sample("abcd", rng.randrange(4))}

    def y():
        return rng.choice([0, 1, "2", 3, -4, "sky"])

    def example():
        return rng.choice([{"x": x(), "y": y()}, {"id": rng.randrange(12), "y": y()},
                           {"x": x(), "y": y(), "weight": rng.choice([0, 1e-12, 0.5, 9])}])

    def turn():
        ending = rng.choice(["terminated", "truncated", "reset"])
        return {"episode": rng.randrange(5), "x": x(), "reward": rng.choice([None, 1, -2]),
                ending: rng.random() < 0.3}

    default = {"default_reward": 1} if task == "control" else {"default_y": y()}
    params = [{"metrics_window": rng.randrange(1, 9)}, {"trace_every": rng.randrange(1, 4)},
              {"trace_keep": rng.randrange(2, 12)}, default, dict.fromkeys(default)]
    changes = [{"params": rng.choice(params)},
               {"inputs": [{"name": rng.choice("abe"), "type": rng.choice(TYPES)}]}]
    lessons = [("POST", "/act", turn())] * 2 if task == "control" else [
        ("POST", "/update?on_error=skip", [example() for _ in range(rng.randrange(6))]),
        ("POST", "/predict?on_error=skip",
         [{"x": x(), "id": rng.randrange(12)} for _ in range(rng.randrange(6))])]
    return rng.choice(3 * lessons + [("PATCH", "", rng.choice(changes))])


def comparable(value):
    """Without what may differ between twins: clocks, sizes and places in a batch."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "error" in value or "code" in value:
        return value.get("error", value)["code"]
    return {key: comparable(item) for key, item in value.items() if key not in ("time", "memory")}


@pytest.mark.parametrize("algorithm, task", [
    ("adaptive", "classification"), ("adaptive", "regression"), ("adaptive", "control"),
    ("generate_and_test", "classification"), ("generate_and_test", "control"),
    ("rules", "classification"), ("elf", "regression")])
def test_disturbing_a_learner_changes_no_reply(start_daemon, algorithm, task):
    rng = random.Random(f"{algorithm} {task}")
    definition = {"task": task, "algorithm": algorithm, "params": {"pending_max": 4},
                  "actions": [0, 1] if task == "control" else None}
    calm, shaken = (Learner(start_daemon(), "l").create(definition) for _ in range(2))

    def move():
        snapshot = shaken.snapshot()
        shaken.request("DELETE")
        assert shaken.request("PUT", "/snapshot", snapshot).status == 201

    disturbances = [move, shaken.client.restart, lambda: shaken.client.restart(signal.SIGTERM),
                    lambda: shaken.post("/checkpoints"), lambda: shaken.get("/inputs")]
    for number in range(120):
        method, route, body = draw_call(rng, task)
        parts = [shaken.request(method, route, part).json
                 for part in (body if isinstance(body, list) else [body])]
        expected = calm.request(method, route, body).json
        assert comparable(parts if isinstance(body, list) else parts[0]) == comparable(expected), (
            number, route, body)
        if rng.random() < 0.1:
            rng.choice(disturbances)()
    assert calm.get()["step"] > 5
    for route in ["", "/metrics", "/features", "/traces", "/inputs"]:
        assert comparable(shaken.get(route)) == comparable(calm.get(route)), route
    # A batch folds old intervals in another order, which can change a sum's last bit.
    histories = [json.loads(each.request("GET", "/metrics/history").body,
                            parse_float=lambda text: f"{float(text):.9g}")
                 for each in (calm, shaken)]
    assert comparable(histories[0]) == comparable(histories[1])
