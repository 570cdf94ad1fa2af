"""Updates, reads, restores, forgets and deletes at once, for scripts/check-threads to watch."""

import collections
import concurrent.futures
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts" / "benchmarks"))

from daemon import BUILD, Client, Daemon  # noqa: E402
from specimens import specimens  # noqa: E402

CLIENTS = 8
READS = ["", "/metrics", "/metrics/history", "/features", "/traces", "/inputs", "/checkpoints",
         "/snapshot", "/pending", "/challengers", "/events", "/decisions"]


def choose_calls(learner, rng):
    """Pairs of a kind and the arguments of a request."""
    path, example, name = learner.path, learner.example(rng), str(rng.randrange(9))
    route, lesson = learner.lessons(rng, rng.choice([1, 1, 40]))[0]
    question = {field: example[field] for field in ("x", "candidates") if field in example}
    expiring = {**learner.params, "pending_ttl": 0.05, "keep_history": rng.choice([1, 1000]),
                "checkpoint_every": 0.1}
    return rng.choice([
        *[[("update", "POST", f"{path}/{route}", lesson)]] * 6,
        *[[("predict", "POST", path + "/predict", question)]] * 2,
        [("crowd", "POST", path + "/predict", [question] * 30)] * 3,
        *[[("read", "GET", path + rng.choice(READS))]] * 3,
        [("list", "GET", rng.choice(["/v1/learners", "/metrics", "/healthz"]))],
        [("hold", "POST", f"{path}/{late_route}", body)
         for late_route, body in learner.late(rng, name)[:rng.randint(1, 3)]],
        [("challenge", "PUT", path + "/challengers/rival", {"seed": 6, "params": learner.params}),
         ("promote", "POST", path + "/challengers/rival/promote")][:rng.randint(1, 2)],
        [("keyed", "POST", f"{path}/{route}", lesson, {"Idempotency-Key": str(rng.random())})],
        [("checkpoint", "POST", path + "/checkpoints"),
         ("restore", "POST", f"{path}/checkpoints/{rng.randint(1, 2)}/restore")],
        [("forget", "POST", path + "/forget",
          rng.choice([{"steps": [2, 3]}, {"where": {"lit": True}}]))],
        [("clone", "PUT", "/v1/learners/clone", {"from": {"learner": learner.name}}),
         ("delete", "DELETE", "/v1/learners/clone")],
        [("delete", "DELETE", path),
         ("create", "PUT", path, {**learner.definition, "params": expiring})]])


def work(port, learners, seed, rounds, full):
    client, rng, served = Client(port), random.Random(seed), collections.Counter()
    for number in range(rounds):
        if seed == 0 and number % 40 in (20, 23):
            full.touch() if number % 40 == 20 else full.unlink()
        for kind, *request in choose_calls(rng.choice(learners), rng):
            served[kind] += client.request(*request).status < 300
        if number % 25 == 0:
            client.connection.close()
    return served


def run(rounds, *flags):
    with tempfile.TemporaryDirectory() as faults, Daemon(
            "--threads", "2", *flags, env={"DISK_FAULTS": faults},
            program=BUILD / "tests" / "faults" / "coppiced_faulty") as daemon:
        try:
            learners = specimens(daemon)
            for learner in learners:
                daemon.call("PUT", learner.path, learner.definition)
            with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
                served = sum(pool.map(
                    lambda seed: work(daemon.port, learners, seed, rounds, Path(faults, "full")),
                    range(CLIENTS)), collections.Counter())
        finally:
            if daemon.stop() != 0 or "ThreadSanitizer" in daemon.log:
                sys.exit(daemon.log)
    assert all(served[kind] for kind in ("update", "read", "restore", "forget", "delete", "hold",
                                         "challenge", "promote")), served
    print(*flags, "is clean:", ", ".join(f"{n} {kind}" for kind, n in sorted(served.items())))


if __name__ == "__main__":
    count = 40 * int(sys.argv[1])
    run(count, "--durability", "process")
    run(count, "--durability", "power", "--memory", "128K")  # which keeps unloading learners
