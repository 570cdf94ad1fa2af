"""Creating, reading, listing, patching and deleting learners."""

import pytest

from harness import Learner, refused, rows

ZIP = {"name": "zip", "type": "category"}


def test_a_new_learner_shows_every_default(daemon):
    algorithms = daemon.call("GET", "/v1/algorithms")["algorithms"]
    assert [each["name"] for each in algorithms if each["default"]] == ["adaptive"]
    for algorithm in algorithms:
        for task in algorithm["tasks"]:
            learner = Learner(daemon, f"{algorithm['name']}.{task}").create(
                {"task": task, "algorithm": algorithm["name"],
                 "actions": ["l", "r"] if task == "control" else None})
            shown = learner.get()
            assert shown["params"] == {param["name"]: param["defaults"][task]
                                       for param in algorithm["params"]
                                       if task in param["defaults"]}
            assert (shown["step"], shown["seed"], shown["frozen"]) == (0, 0, False)
            for route in ["/metrics", "/metrics/history", "/features", "/traces", "/inputs"]:
                learner.get(route)


def test_every_parameter_keeps_to_its_listed_range(daemon):
    learner = Learner(daemon, "l")
    for algorithm in daemon.call("GET", "/v1/algorithms")["algorithms"]:
        for param in algorithm["params"]:
            task, name = next(iter(param["defaults"])), param["name"]
            definition = {"task": task, "algorithm": algorithm["name"],
                          "actions": [0, 1] if task == "control" else None}
            wrong = [-2 * abs(param["min"]) - 1, 2 * param["max"] + 1] if "min" in param else []
            wrong += [] if param["type"] == "target" else ["unheard", [1]]
            wrong += [param["min"] + 0.5] if param["type"] == "integer" else []
            for value in wrong:
                refused(learner.request("PUT", "", {**definition, "params": {name: value}}),
                        422, "invalid_param", name)
            if "min" in param and param["default"] is not None:
                other = param["min"] if param["default"] != param["min"] else param["min"] + 1
                reply = learner.create(definition).request("PATCH", "", {"params": {name: other}})
                if param["changeable"]:
                    assert reply.json["params"][name] == other
                else:
                    refused(reply, 422, "fixed_param", name)
                learner.request("DELETE")


def test_put_again_compares_with_the_definition_at_creation(daemon):
    definition = {"task": "classification", "algorithm": "generate_and_test", "seed": 7,
                  "params": {"step_size": 0.01, "default_y": "a"}, "inputs": [ZIP],
                  "classes": ["a", 1]}
    learner = Learner(daemon, "l").create(definition)
    learner.update({"new": 1}, "b")
    learner.patch(params={"step_size": 0.5})
    daemon.restart()
    for same in [definition, {}, {"params": {"features": 128}}]:
        reply = learner.request("PUT", "", {"task": "classification", **same})
        assert (reply.status, reply.json["step"]) == (200, 1)
    for field, value, named in [("task", "regression", "task"), ("seed", 0, "seed"),
                                ("algorithm", "adaptive", "algorithm"), ("inputs", [], "inputs"),
                                ("classes", ["a"], "classes"),
                                ("params", {"step_size": 0.5}, "step_size"),
                                ("params", {"default_y": None}, "default_y")]:
        refused(learner.request("PUT", "", {"task": "classification", field: value}),
                409, "learner_exists", named)


BAD_DEFINITIONS = [
    ({"task": None}, "missing_field", "task"),
    ({"task": "ranking"}, "invalid_field", "classification"),
    ({"parms": {}}, "unknown_field", 'nearest is "params"'),
    ({"Seed": 1}, "unknown_field", 'nearest is "seed"'),
    ({"algorithm": "adaptiv"}, "unknown_algorithm", '"adaptive"'),
    ({"algorithm": "elf", "task": "classification"}, "unsupported_task", "elf"),
    ({"params": {"metric_window": 5}}, "unknown_param", '"metrics_window"'),
    ({"params": {"tester": "none"}}, "unknown_param", '"algorithm": "generate_and_test"'),
    ({"params": {"default_y": "1,5"}}, "invalid_target", '"1,5"'),
    ({"algorithm": "generate_and_test", "params": {"tester": "weight_deviation"}},
     "invalid_param", "magnitude"),
    ({"algorithm": "generate_and_test", "params": {"activation": "ltu", "backprop": True}},
     "invalid_param", "backprop"),
    ({"seed": -1}, "invalid_field", "seed"),
    ({"seed": 2 ** 53 + 1}, "invalid_field", "seed"),
    ({"classes": ["a"]}, "invalid_field", "classes"),
    ({"task": "classification", "classes": [1, "1"]}, "duplicate_key", "twice"),
    ({"task": "classification", "classes": list(range(1001))}, "too_many_classes", "1000"),
    ({"task": "control"}, "missing_field", "actions"),
    ({"inputs": {"zip": "category"}}, "invalid_field", "inputs"),
    ({"inputs": [ZIP, ZIP]}, "duplicate_key", "zip"),
    ({"inputs": [{"name": "a", "type": "string"}]}, "invalid_field", "category"),
    ({"inputs": [{"name": "a", "type": "number", "levels": ["s"]}]}, "invalid_field", "levels"),
    ({"inputs": [{"name": "a", "levels": list(range(1025))}]}, "too_many_levels", "1024"),
    ({"from": {"learner": "other"}}, "invalid_field", "clone"),
]


def test_a_bad_definition_is_explained_and_creates_nothing(daemon):
    for fields, code, named in BAD_DEFINITIONS:
        refused(daemon.request("PUT", "/v1/learners/l", {"task": "regression", **fields}),
                422, code, named)
    assert daemon.call("GET", "/v1/learners") == {"learners": [], "next": None}


def test_names(daemon):
    for name in ["a", "A", "9._-", "n" * 128]:
        assert Learner(daemon, name).create({"task": "regression"}).get()["name"] == name
    assert Learner(daemon, "%61").get()["name"] == "a"
    for name in ["n" * 129, ".a", "..", "-a", "a%20b", "a%00b", "a%2Fmetrics", "%C3%A9", "a%"]:
        for method in ["GET", "DELETE"]:
            refused(Learner(daemon, name).request(method), 422, "invalid_name")


def test_the_list_comes_in_pages(daemon):
    names = [f"n{i * 7 % 10}" for i in range(10)]
    for name in names:
        Learner(daemon, name).create({"task": "regression"}).update({}, 1)
    daemon.restart()
    first = daemon.call("GET", "/v1/learners?limit=5")
    Learner(daemon, "n4").request("DELETE")
    second = daemon.call("GET", f"/v1/learners?limit=5&after={first['next']}")
    assert [(each["name"], each["step"]) for each in first["learners"] + second["learners"]] == [
        (name, 1) for name in sorted(names)]
    assert second["next"] is None


def test_a_deleted_learner_leaves_nothing_to_its_successor(daemon, create):
    learner = create("regression")
    learner.learn(rows("regression", 250))
    learner.predict({"a": 1}, id="waiting")
    learner.post("/checkpoints", {"label": "old"})
    example, key = {"x": {}, "y": 1}, {"Idempotency-Key": "k"}
    learner.request("POST", "/update", example, key)
    assert learner.request("DELETE").status == 204
    for method, route in [("DELETE", ""), ("GET", ""), ("GET", "/traces"), ("GET", "/snapshot"),
                          ("GET", "/checkpoints"), ("POST", "/checkpoints")]:
        refused(learner.request(method, route), 404, "unknown_learner", learner.name)
    learner.create({"task": "regression"})
    daemon.restart()
    assert learner.get("/traces")["samples"] == learner.get("/metrics/history")["points"] == []
    assert {each["kind"] for each in learner.get("/checkpoints")["checkpoints"]} <= {"auto"}
    refused(learner.request("POST", "/update", {"id": "waiting", "y": 1}), 404, "unknown_id")
    assert learner.request("POST", "/update", example, key).json["step"] == 1


def test_a_patch_applies_whole_or_not_at_all(daemon, create):
    learner = create("regression", algorithm="generate_and_test")
    before = learner.snapshot()
    patch = {"frozen": True, "inputs": [ZIP], "params": {"step_size": 0, "features": 3}}
    refused(learner.request("PATCH", "", patch), 422, "fixed_param", "features")
    refused(learner.request("PATCH", "", {"task": "control"}), 422, "unknown_field", "task")
    assert learner.snapshot() == before
    patch["params"]["features"] = 128
    learner.patch(**patch)
    daemon.restart()
    shown = learner.get()
    assert (shown["frozen"], shown["inputs"], shown["params"]["step_size"]) == (True, [ZIP], 0)


def test_a_frozen_learner_predicts_but_does_not_learn(create):
    learner = create("regression")
    learner.update({"a": 1}, 5)
    learner.patch(frozen=True)
    reply = learner.request("POST", "/update", {"x": {"a": 1}, "y": 5})
    refused(reply, 503, "frozen")
    assert "Retry-After" in reply.headers
    assert learner.predict({"a": 1})["prediction"] == pytest.approx(5, abs=1)
    learner.patch(frozen=False)
    assert learner.update({"a": 1}, 5)["step"] == 2


def test_an_input_whose_type_stays_is_not_reset(create):
    learner = create("regression", inputs=[{"name": "colour", "type": "category"}])
    learner.learn(rows("regression", 100))
    before = learner.predict({"a": 1, "colour": "red"})
    learner.patch(inputs=learner.get()["inputs"])
    learner.patch(inputs=[{"name": "colour", "levels": ["red", "pink"]}])
    assert learner.predict({"a": 1, "colour": "red"}) == before
    colour, = (each for each in learner.get("/inputs")["inputs"] if each["name"] == "colour")
    assert (colour["count"], colour["levels"]["pink"]) == (100, 0)


def test_retyping_resets_only_that_input(create):
    learner = create("regression")
    learner.learn(rows("regression", 500))
    learner.patch(inputs=[{"name": "noise", "type": "category"}])
    assert learner.predict({"a": 1, "noise": 2})["ignored"] == ["noise"]
    assert learner.predict({"a": 1, "colour": "red"})["prediction"] == pytest.approx(17, abs=1.5)
    learner.update({"a": 1, "noise": 2}, 13)
    inputs = {each["name"]: each for each in learner.get("/inputs")["inputs"]}
    assert (inputs["noise"]["levels"], inputs["noise"]["count"]) == ({"2": 1}, 1)
    assert inputs["a"]["count"] == 501
