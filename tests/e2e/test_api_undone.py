"""Idempotency-Keys whose calls a restore has taken back."""

import pytest

from harness import NDJSON, Learner, refused

EXAMPLE = {"x": {"n": 1}, "y": 2}


def keyed(learner, key, route="/update", body=EXAMPLE, method="POST", **headers):
    reply = learner.request(method, route, body, {"Idempotency-Key": key, **headers})
    assert reply.status < 300, reply.body
    return reply


def fates(learner, keys):
    """What sending each key again does."""
    replies = [keyed(learner, key) for key in keys]
    assert all(("warnings" in reply.json) == ("Idempotency-Undone" in reply.headers)
               for reply in replies)
    return ["undone" if "warnings" in reply.json
            else "kept" if "Idempotency-Replayed" in reply.headers else "learned"
            for reply in replies]


@pytest.fixture
def learner(create):
    """It learned `before`, took checkpoint 1, and learned `after`."""
    made = create("regression")
    keyed(made, "before")
    assert made.post("/checkpoints")["id"] == 1
    keyed(made, "after")
    return made


def test_the_warning_follows_restores_back_and_forth(daemon, learner):
    undo = learner.post("/checkpoints/1/restore")["undo"]
    assert fates(learner, ["before", "after", "instead"]) == ["kept", "undone", "learned"]
    daemon.restart()
    assert fates(learner, ["before", "after", "instead"]) == ["kept", "undone", "kept"]
    learner.post(f"/checkpoints/{undo}/restore")
    assert fates(learner, ["before", "after", "instead"]) == ["kept", "kept", "undone"]
    assert learner.get()["step"] == 2


def test_a_restore_can_drop_the_undone_keys_and_no_others(learner):
    held = keyed(learner, "held", "/predict", {"x": {"n": 1}, "id": 1})
    learner.post("/checkpoints/1/restore?drop_keys=true")
    assert fates(learner, ["before", "after", "after"]) == ["kept", "learned", "kept"]
    again = keyed(learner, "held", "/predict", {"x": {"n": 1}, "id": 1})
    assert again.body == held.body and "Idempotency-Replayed" in again.headers
    refused(learner.request("POST", "/checkpoints/1/restore?drop_keys=yes"), 422, "invalid_query")


def test_a_snapshot_remembers_what_was_undone(daemon, learner):
    learner.post("/checkpoints/1/restore")
    copy = Learner(daemon, "copy")
    assert copy.request("PUT", "/snapshot", learner.snapshot()).status == 201
    assert fates(copy, ["before", "after"]) == ["kept", "undone"]
    copy.post(f"/checkpoints/{copy.post('/checkpoints')['id']}/restore?drop_keys=true")
    assert fates(copy, ["before", "after"]) == ["kept", "learned"]


@pytest.mark.parametrize("method, route, body, headers", [
    ("POST", "/update", {"x": {"quoted": "0.1", "}": 1}, "y": 0.1 + 0.2}, {}),
    ("POST", "/update?on_error=skip", [EXAMPLE, {"x": {}}, EXAMPLE], {}),
    ("POST", "/update", b'{"x": {"n": 3}, "y": 1}\n{"x": {"n": 4}, "y": 1}\n', NDJSON),
    ("PATCH", "", {"params": {"trace_every": 3}}, {})])
def test_each_answer_gains_the_warning_and_is_otherwise_as_it_was(learner, method, route, body,
                                                                  headers):
    first = keyed(learner, "k", route, body, method, **headers).json
    learner.post("/checkpoints/1/restore")
    again = keyed(learner, "k", route, body, method, **headers).json
    for old, new in zip(*([each] if isinstance(each, dict) else each for each in (first, again)),
                        strict=True):
        *earlier, warning = new.pop("warnings")
        assert "drop_keys" in warning and earlier == old.pop("warnings", []) and new == old
