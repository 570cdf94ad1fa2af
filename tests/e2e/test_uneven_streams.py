"""Rare targets, light examples, and inputs or keys that change their meaning on the way."""

import random

import pytest

L = "/v1/learners/uneven"


def predict(daemon, x):
    return daemon.call("POST", L + "/predict", {"x": x})["prediction"]


@pytest.mark.parametrize("algorithm", ["adaptive", "generate_and_test", "rules"])
def test_a_rare_large_target_is_learned(daemon, algorithm):
    draw = random.Random(1)
    daemon.call("PUT", L, {"task": "regression", "algorithm": algorithm})
    daemon.batch(L + "/update", [{"x": {"k": "big"}, "y": 100} if i % 100 == 50 else
                                 {"x": {"k": "small"}, "y": draw.random()} for i in range(20000)])
    assert predict(daemon, {"k": "big"}) == pytest.approx(100, rel=0.2)
    assert predict(daemon, {"k": "small"}) == pytest.approx(0.5, abs=0.5)


@pytest.mark.parametrize("algorithm", ["adaptive", "generate_and_test", "rules", "elf"])
def test_light_examples_count_for_their_weight(daemon, algorithm):
    daemon.call("PUT", L, {"task": "regression", "algorithm": algorithm})
    daemon.batch(L + "/update", [{"x": {"a": i % 3}, "y": 5 * (i % 3)} for i in range(3000)])
    before = [predict(daemon, {"a": a}) for a in range(3)]
    daemon.batch(L + "/update", [{"x": {"a": 1000}, "y": 1000, "weight": 1e-6}] * 200)
    assert [predict(daemon, {"a": a}) for a in range(3)] == before


def test_a_stream_of_small_weights_is_learned(daemon):
    daemon.call("PUT", L, {"task": "regression"})
    daemon.batch(L + "/update",
                 [{"x": {"a": i % 3}, "y": 5 * (i % 3), "weight": 0.002} for i in range(2000)])
    assert predict(daemon, {"a": 2}) == pytest.approx(10, abs=1)


def test_an_ignored_input_takes_its_nested_values_along(daemon):
    daemon.call("PUT", L, {"task": "regression", "inputs": [{"name": "leak", "type": "ignore"}]})
    daemon.call("POST", L + "/update", {"x": {"leak": {"v": 1, "w": [2]}, "leaky": 3}, "y": 1})
    assert [each["name"] for each in daemon.call("GET", L)["inputs"]] == ["leak", "leaky"]


def test_a_waiting_id_takes_corrected_inputs_once_its_own_are_refused(daemon):
    daemon.call("PUT", L, {"task": "regression"})
    daemon.call("POST", L + "/predict", {"id": 1, "x": {"a": "N/A"}})
    corrected = {"id": 1, "x": {"a": None}, "y": 1}
    assert daemon.request("POST", L + "/update", corrected).status == 409
    daemon.call("PATCH", L, {"inputs": [{"name": "a", "type": "number"}]})
    assert daemon.request("POST", L + "/update", {"id": 1, "y": 1}).status == 422
    assert daemon.call("POST", L + "/update", corrected)["step"] == 1
    assert daemon.call("GET", L + "/metrics")["pending"] == 0


def test_the_key_of_an_update_cannot_delete_the_learner(daemon):
    key = {"Idempotency-Key": "once"}
    daemon.call("PUT", L, {"task": "regression"})
    daemon.call("POST", L + "/update", {"x": [1], "y": 1}, key)
    assert daemon.request("DELETE", L, None, key).status == 422
    assert daemon.call("GET", L)["step"] == 1
