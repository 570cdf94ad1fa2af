"""Predictions that a copy of a busy learner answers are those that the learner would give."""

import os
import select
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Learner, plain, rows
from measure import counter

X = {"a": 0.4, "colour": "red", "noise": 1}
PATIENCE = 200  # tries, each of which is likely to meet a busy learner


def copied(daemon):
    return counter(daemon, "replica_calls_total")


def predict_beside_batch(daemon, learner, batch):
    """The predictions that were answered while the batch was out, and the batch's reply."""
    feeder = plain.Client(daemon.port)
    feeder.send("POST", learner.path + "/update", batch)
    answers = []
    while not select.select([feeder.connection.sock], [], [], 0.002)[0]:
        answers.append(learner.predict(X))
    return answers, feeder.receive()


def test_a_long_batch_does_not_hold_predictions_up_and_none_sees_half_of_it(daemon, create):
    learner = create("regression")
    for seed in range(PATIENCE):
        before = learner.predict(X)
        answers, reply = predict_beside_batch(daemon, learner, rows("regression", 600, seed))
        after = learner.predict(X)
        assert reply.status == 200 and after["step"] == before["step"] + 600
        old = answers.count(before)
        assert answers == [before] * old + [after] * (len(answers) - old)
        if seed > 0 and copied(daemon) >= 5:
            return
    pytest.fail("every prediction waited for the batch")


def test_a_batch_that_is_not_stored_is_never_seen(start_faulty, tmp_path):
    daemon = start_faulty()
    learner = Learner(daemon, "shop").create({"task": "regression"})
    learner.learn(rows("regression", 20))
    before = learner.predict(X)
    (tmp_path / "full").touch()
    answers, reply = predict_beside_batch(daemon, learner, rows("regression", 1000, 1))
    assert reply.status == 507
    assert all(answer == before for answer in [*answers, learner.predict(X)])
    (tmp_path / "full").unlink()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core has no use for a replica")
@pytest.mark.parametrize("algorithm", ["adaptive", "linear"])
def test_crowded_predictions_follow_every_acknowledged_update(start_daemon, algorithm):
    daemon = start_daemon("--threads", "2")
    definition = {"task": "classification", "algorithm": algorithm, "seed": 3}
    learner, twin = (Learner(daemon, name).create(definition) for name in ("busy", "twin"))
    for each in learner, twin:
        each.learn(rows("classification", 50))
    acknowledged, done, seen = 50, threading.Event(), {}

    def ask():
        client = plain.Client(daemon.port)
        while not done.is_set():
            least = acknowledged
            answers = client.batch(learner.path + "/predict", [{"x": X}] * 1500)
            assert answers[0] == answers[-1] and answers[0]["step"] >= least
            assert seen.setdefault(answers[0]["step"], answers[0]) == answers[0]

    lessons, with_replica = [], 0
    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(ask) for _ in range(3)]
        try:
            for lesson in rows("classification", 25 * PATIENCE, 1):
                calls = copied(daemon)
                learner.learn(lesson)
                acknowledged += 1
                lessons.append(lesson)
                done.wait(0.01)
                with_replica += copied(daemon) > calls
                if with_replica == 8 or any(asker.done() for asker in askers):
                    break
        finally:
            done.set()
    for asker in askers:
        asker.result()
    assert with_replica == 8
    for step, lesson in enumerate([*lessons, None], 50):
        assert step not in seen or seen[step] == twin.predict(X)
        if lesson:
            twin.learn(lesson)
    assert learner.predict(X) == twin.predict(X)
