"""predict and update: inputs, targets, batches and explanations."""

import json
import math
import random

import pytest

from harness import NDJSON, refused, rows

SUPERVISED = [(algorithm, task) for algorithm in ["adaptive", "generate_and_test", "rules"]
              for task in ["regression", "classification"]] + [("elf", "regression")]


def inputs_of(learner):
    return {each["name"]: each for each in learner.get("/inputs")["inputs"]
            if each["name"] != "(recent labels)"}


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_an_update_answers_with_the_prediction_made_before_it(create, task):
    learner = create(task)
    for step, example in enumerate(rows(task, 30)):
        said = learner.post("/predict", example)
        reply = learner.post("/update", example)
        assert (said["step"], reply["step"]) == (step, step + 1)
        assert reply["prediction"] == said["prediction"]
        assert reply.get("probabilities") == said.get("probabilities")
        if step == 0:
            assert reply["prediction"] is reply["loss"] is reply.get("probabilities") is None
        elif task == "regression":
            assert reply["loss"] == pytest.approx((said["prediction"] - example["y"]) ** 2)
        else:
            chances = said["probabilities"]
            assert reply["loss"] == pytest.approx(-math.log(chances.get(example["y"], 1e-15)))
            assert chances[said["prediction"]] == max(chances.values())


def test_weights(create):
    learner = create("regression")
    learner.learn(rows("regression", 50))
    before = learner.predict({"a": 1})
    assert learner.update({"a": 1, "new": 1}, 100, weight=0)["loss"] > 1000
    assert learner.predict({"a": 1}) == before
    assert learner.get("/metrics")["all"]["count"] == 50
    refused(learner.request("POST", "/update", {"x": {}, "y": 1, "weight": -1}),
            422, "invalid_weight")


def test_how_values_are_read(create):
    learner = create("regression", revision=1)
    values = [2, "4", True, False, "more", "N/A", "12e45678", "007", " 1", None, "",
              "2024-05-17", "2024-05-17T09:30:00+02:00"]
    replies = [learner.update({"v": value}, 1) for value in values + ["8"]]
    assert [i for i, reply in enumerate(replies) if "warnings" in reply] == [1]
    assert '"type": "category"' in replies[1]["warnings"][0]
    seen = inputs_of(learner)["v"]
    assert (seen["count"], seen["numbers"], seen["times"], seen["mean"]) == (12, 5, 2, 3)
    assert seen["deviation"] == pytest.approx(math.sqrt(8))
    assert seen["levels"] == dict.fromkeys(values[4:9], 1)


def test_the_wider_rules_read_more_spellings_and_warn_of_each_guess(create):
    learner = create("regression", inputs=[{"name": "t", "type": "time"}])
    learner.learn([{"x": {"v": i, "t": 1715938200 + i, "at": "8:05"}, "y": 1} for i in range(40)])
    for value, named in [(" 1", "read as 1"), ("N/A", "not a number")]:
        [warning] = learner.update({"v": value}, 1)["warnings"]
        assert '"v"' in warning and named in warning
    seen = inputs_of(learner)
    assert (seen["v"]["numbers"], seen["v"]["levels"]) == (41, {"N/A": 1})
    assert seen["t"]["times"] == seen["at"]["times"] == 40


def test_equal_examples_give_equal_replies_under_the_wider_rules(create):
    spellings = [{"a": 1, "set": ["x", 7], "t": "2024-05-17T09:30:00Z", "n": {"b": [2, "x"]}},
                 {"t": 1715938200000, "set": ["7", "x", "x"], "a": True, "n.b.1": "x", "n.b.0": 2}]
    replies = []
    for x in spellings:
        learner = create("regression", inputs=[{"name": "set", "type": "tags"},
                                               {"name": "t", "type": "time"}])
        replies.append([learner.update(x if i % 2 else {"a": i}, i) for i in range(12)])
        assert set(inputs_of(learner)) == {"a", "set", "t", "n.b", "n.b.0", "n.b.1"}
    assert replies[0] == replies[1]


def test_text_and_tags_are_refused_where_they_cannot_be_read(daemon, create):
    for kind in ["text", "tags"]:
        inputs = [{"name": "a", "type": kind}]
        reply = create("regression", revision=1).request("PATCH", "", {"inputs": inputs})
        assert reply.status == 422 and "revision" in reply.json["detail"]
    refused(create("regression", inputs=inputs).request("POST", "/predict", {"x": {"a": [1.5]}}),
            422, "invalid_input", "array of strings")


def test_equal_examples_in_other_words_give_equal_replies(create):
    spellings = [{"a": 1, "n": {"b": [2, "x"]}, "t": "2024-05-17T09:30:00+02:00"},
                 {"t": "2031-01-03T09:30:00Z", "n.b.1": "x", "n.b.0": 2.0, "a": True,
                  "gone": None, "blank": "", "empty": {}}]
    replies = []
    for x in spellings:
        learner = create("regression", revision=1)
        replies.append([learner.update(x if i % 2 else {"a": i}, i) for i in range(12)])
        assert set(inputs_of(learner)) == {"a", "n.b.0", "n.b.1", "t"}
    assert replies[0] == replies[1]


def test_time_of_day_and_weekday_are_learned(create):
    learner, rng = create("regression"), random.Random(0)
    times = [(rng.randrange(1, 29), rng.choice([3, 15])) for _ in range(1500)]
    learner.learn([{"x": {"t": f"2024-01-{day:02}T{hour:02}:00:00-08:00"},
                    "y": hour + 20 * (day % 7 in (6, 0))} for day, hour in times])
    for when, y in [("2030-06-01T15:00:00Z", 35), ("2030-06-03T03:00:00+09:00", 3)]:
        assert learner.predict({"t": when})["prediction"] == pytest.approx(y, abs=2)


@pytest.mark.parametrize("revision, no_time", [(1, 5), (1, "z"), (2, "z")])
def test_declared_types(create, revision, no_time):
    learner = create("regression", revision=revision, inputs=[
        {"name": "n", "type": "number"}, {"name": "zip", "type": "category"},
        {"name": "t", "type": "time"}, {"name": "skip", "type": "ignore"},
        {"name": "size", "levels": ["s", "m"]}])
    assert "warnings" not in learner.update({"n": "1", "zip": "150", "skip": 5, "size": "xl"}, 1)
    learner.update([2, 150.0, "2024-01-01", "x", "s"], 2)
    seen = inputs_of(learner)
    assert (seen["zip"]["levels"], seen["skip"]["count"], seen["n"]["mean"]) == ({"150": 2}, 0, 1.5)
    assert seen["size"]["levels"] == {"s": 1, "m": 0, "xl": 1}
    for route in ["/predict", "/update"]:
        for x, named in [({"n": "N/A"}, "N/A"), ({"t": no_time}, "3339"),
                         ({"zip": 2**63}, "quote")]:
            refused(learner.request("POST", route, {"x": x, "y": 1}), 422, "invalid_input", named)


def test_arrays(create):
    learner = create("regression", inputs=[{"name": "first"}])
    learner.predict([1])
    learner.update([[1, 2], None, 3], 1)
    assert set(inputs_of(learner)) == {"first", "first.0", "first.1", "2"}
    for route in ["/predict", "/update"]:
        refused(learner.request("POST", route, {"x": [1, 2], "y": 1}), 422, "wrong_length", "3")


def test_predict_lists_unknown_names_and_does_not_adopt_them(create):
    learner = create("regression")
    learner.update({"temp": 1, "city": "Oslo"}, 1)
    assert learner.predict({"tmep": 1, "Temp": 2, "city": "Rome"})["ignored"] == ["Temp", "tmep"]
    assert "ignored" not in learner.predict({"temp": 1})
    assert set(inputs_of(learner)) == {"temp", "city"}


def test_an_id_column_is_never_refused(create):
    learner = create("regression", algorithm="generate_and_test", params={"features": 8})
    sizes = []
    for start in (0, 5000):
        learner.learn([{"x": {"user": f"u{start + i}"}, "y": i % 2} for i in range(5000)])
        sizes.append(learner.get()["memory"])
    seen = inputs_of(learner)["user"]
    assert (len(seen["levels"]), seen["hashed"]) == (1024, 10000 - 1024)
    assert sizes[1] == sizes[0]


def test_the_limits_on_inputs_and_classes(create):
    learner = create("classification", algorithm="generate_and_test", params={"features": 8},
                     classes=list(range(1000)))
    learner.update({f"k{i}": 1 for i in range(10000)}, 0)
    for example, code in [({"x": {"one more": 1}, "y": 0}, "too_many_inputs"),
                          ({"x": [0] * 10001, "y": 0}, "too_many_inputs"),
                          ({"x": {"n" * 257: 1}, "y": 0}, "name_too_long"),
                          ({"x": {}, "y": 1000}, "too_many_classes")]:
        refused(learner.request("POST", "/update", example), 422, code)
    assert learner.predict({"one more": 1})["step"] == 1


@pytest.mark.parametrize("first, later, wrong", [
    (5, "5", [5]), ([5, -5], [5, "-5"], [5]), ([5], [5], 5),
    ({"u": 5, "v": -5}, {"v": -5, "u": 5}, {"u": 5, "w": 1})])
def test_predictions_mirror_the_first_target(create, first, later, wrong):
    learner = create("regression")
    learner.learn([{"x": {"a": 1}, "y": y} for y in [first] + [later] * 20])
    assert learner.predict({"a": 1})["prediction"] == pytest.approx(first, abs=0.1)
    refused(learner.request("POST", "/update", {"x": {}, "y": wrong}), 422, "wrong_shape")


@pytest.mark.parametrize("y, code, named", [
    ({"u": 1}, "wrong_shape", '"v"'), ({"u": 1, "v": 2, "w": 3}, "wrong_shape", '"w"'),
    ({"u": 1, "v": None}, "invalid_target", "y.v"), ({"u": "x", "v": 1}, "invalid_target", "y.u")])
def test_a_wrong_output_is_named(create, y, code, named):
    learner = create("regression")
    learner.learn([{"x": {"a": 1}, "y": {"u": 5, "v": -5}}])
    refused(learner.request("POST", "/update", {"x": {}, "y": y}), 422, code, named)


def test_labels_are_known_by_text_and_typed_as_first_seen(daemon, create):
    learner = create("classification", classes=["2"])
    learner.learn([{"x": {}, "y": y} for y in [0, False, 1, 1.0, "1", "false", "sky", 2, -0.0]])
    learner.learn([{"x": {}, "y": "0"}] * 200)
    daemon.restart()
    assert json.dumps(learner.get()["classes"]) == '["2", 0, false, 1, "sky"]'
    said = learner.predict({})
    assert json.dumps(said["prediction"]) == "0"
    assert list(said["probabilities"]) == ["2", "0", "false", "1", "sky"]


BAD_EXAMPLES = {
    "regression": [({"y": None}, "missing_field"), ({"x": None}, "missing_field"),
                   ({"y": "high"}, "invalid_target"), ({"y": []}, "invalid_target"),
                   ({"y": [[1]]}, "invalid_field"), ({"x": 1}, "invalid_field"),
                   ({"weight": "2"}, "invalid_field"), ({"Y": 1}, "unknown_field"),
                   ({"id": 1.5}, "invalid_field"), ({"id": ""}, "invalid_field"),
                   ({"x": {"a.b": 1, "a": {"b": 2}}}, "duplicate_key")],
    "classification": [({"y": y}, "invalid_target") for y in [0.5, "", ["a"], 2 ** 53]],
}


@pytest.mark.parametrize("task", BAD_EXAMPLES)
def test_a_bad_example_changes_nothing(create, task):
    learner = create(task)
    before = learner.snapshot()
    for fields, code in BAD_EXAMPLES[task]:
        refused(learner.request("POST", "/update", {"x": {"new": 1}, "y": 1, **fields}), 422, code)
    assert learner.snapshot() == before


def test_losses_stay_finite(create):
    learner = create("regression")
    replies = [learner.update({"a": y}, y) for y in [1, 1e308, -1e308, 5e-324, 1.7e308, 1]]
    assert all(math.isfinite(reply["loss"] + reply["prediction"]) for reply in replies[1:])
    assert math.isfinite(learner.get("/metrics")["all"]["rmse"])


@pytest.mark.parametrize("algorithm, task", SUPERVISED)
def test_a_batch_equals_its_examples_one_by_one(daemon, create, algorithm, task):
    examples = rows(task, 120)
    examples[40]["x"]["late"], examples[41]["weight"], examples[42]["weight"] = "7", 0, 2.5
    single, array, lines = (create(task, algorithm=algorithm) for _ in range(3))
    for route in ["/update", "/predict"]:
        expected = [single.post(route, example) for example in examples]
        assert array.post(route, examples) == expected
        assert daemon.batch(lines.path + route, examples) == expected
    for route in ["/metrics", "/features", "/inputs"]:
        assert single.get(route) == array.get(route) == lines.get(route)


def test_a_batch_is_learned_whole_or_not_at_all(create):
    learner = create("regression")
    before = learner.snapshot()
    good = {"x": [1, 2], "y": 1}
    for bad, code in [({"x": [1], "y": 1}, "wrong_length"), ({**good, "y": [1]}, "wrong_shape"),
                      (7, "invalid_field"), ({"x": [1, 2]}, "missing_field")]:
        problem = refused(learner.request("POST", "/update", [good, good, bad, good]),
                          422, code, "example 2")
        assert problem["example"] == 2
    assert learner.snapshot() == before


def test_skipping_learns_the_rest(create):
    skipping, clean = create("regression"), create("regression")
    good = rows("regression", 3)
    lines = [json.dumps(good[0]), '{"x": {"a": NaN}, "y": 1}', json.dumps(good[1]),
             '{"x": {"new": 1}, "y": "high"}', '{"id": "none", "y": 1}', json.dumps(good[2])]
    replies = skipping.request("POST", "/update?on_error=skip", "\n".join(lines).encode(), NDJSON)
    errors = [each["error"] for each in replies.json if "error" in each]
    assert [(each["example"], each["status"]) for each in errors] == [(1, 400), (3, 422), (4, 404)]
    assert [each for each in replies.json if "error" not in each] == clean.learn(good)
    assert skipping.get("/inputs") == clean.get("/inputs")
    assert ["error" in each for each in skipping.post("/predict?on_error=skip", [1, good[0]])] == [
        True, False]


def test_batches_as_people_save_them(create):
    learner = create("regression")
    line = b'{"x": {"a": 1}, "y": 2}'
    body = b"\xef\xbb\xbf" + line + b"\r\n\r\n  " + line + b"\r\n"
    media = {"Content-Type": "Application/X-NDJSON; charset=utf-8"}
    assert [each["step"] for each in learner.request("POST", "/update", body, media).json] == [1, 2]
    assert learner.learn([]) == learner.request("POST", "/update", b"", NDJSON).json == []
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert learner.request("POST", "/update", line, form).json["step"] == 3
    refused(learner.request("POST", "/update", body), 400, "malformed_json", "x-ndjson")


@pytest.mark.parametrize("algorithm, task", SUPERVISED)
def test_explanations_add_up(create, algorithm, task):
    learner = create(task, algorithm=algorithm)
    assert learner.predict({"a": 1}, explain=True)["explanation"] is None
    learner.learn(rows(task, 1500))
    for example in rows(task, 10, seed=1):
        said = learner.predict(example["x"], explain=True)
        parts, whole = said.pop("explanation"), said["prediction"]
        if task == "classification":
            logs = {label: math.log(chance) for label, chance in said["probabilities"].items()}
            whole = logs[whole] - sum(logs.values()) / len(logs)
        assert parts["base"] + sum(parts["inputs"].values()) == pytest.approx(whole, abs=1e-3)
        assert set(parts["inputs"]) - {"(recent labels)"} == set(example["x"])
        assert said == learner.predict(example["x"])


def test_an_explanation_has_the_shape_of_the_target(create):
    learner = create("regression")
    learner.learn([{"x": each["x"], "y": {"up": each["y"], "down": -each["y"]}}
                   for each in rows("regression", 500)])
    said = learner.predict({"a": 2, "colour": "blue"}, explain=True)
    base, inputs = said["explanation"]["base"], said["explanation"]["inputs"]
    assert inputs["a"]["up"] > 3 and inputs["a"]["down"] < -3
    for name, value in said["prediction"].items():
        total = base[name] + sum(part[name] for part in inputs.values())
        assert total == pytest.approx(value, abs=1e-3)
