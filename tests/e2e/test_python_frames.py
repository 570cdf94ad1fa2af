"""The Python package with pandas and NumPy."""

import collections
import datetime
import decimal
import json
import uuid

import numpy as np
import pandas as pd
import pytest

from harness import rows
from python_package import Proxy, coppice

pytestmark = pytest.mark.filterwarnings("error::coppice.CoppiceWarning")


@pytest.fixture
def learner(daemon):
    return coppice.Client(daemon.url).learner("l", "regression", algorithm="linear")


def table(task, count):
    return pd.DataFrame([{**each["x"], "y": each["y"]} for each in rows(task, count)],
                        index=range(500, 500 + count))


@pytest.mark.filterwarnings("ignore::coppice.CoppiceWarning")
def test_values_are_sent_as_they_are_meant(daemon):
    noon = "2024-05-17T12:00:00"
    cases = [
        (np.nan, None), (pd.NA, None), (pd.NaT, None), (np.datetime64("NaT"), None),
        (np.timedelta64("NaT"), None), (np.float32("nan"), None), (np.ma.masked, None),
        (decimal.Decimal("NaN"), None), (np.float32(0.5), 0.5), (np.float64(0.1), 0.1),
        (np.longdouble(2), 2.0), (np.int8(3), 3), (np.bool_(True), True), (np.str_("a"), "a"),
        (np.uint64(2**63 + 1), str(2**63 + 1)), (decimal.Decimal("2.5"), 2.5),
        (pd.Timestamp(noon, tz="Europe/Oslo"), noon + "+02:00"), (np.datetime64(noon, "ns"), noon),
        (datetime.date(2024, 5, 17), "2024-05-17"), (pd.Period(noon, "s"), noon),
        (np.array([noon], "datetime64[ns]"), [noon]), (pd.Timedelta("90s"), 90.0),
        (np.timedelta64(2, "m"), 120.0), (pd.Interval(1, 2), "(1, 2]"), ({"b", "a"}, ["a", "b"]),
        (np.array([[1, np.nan]]), [[1.0, None]]), (pd.Series({1: 2}), {"1": 2}),
        (pd.array([1, None], "Int64"), [1, None]), (uuid.UUID(int=0), str(uuid.UUID(int=0))),
        (collections.namedtuple("Row", "a")(1), {"a": 1}),
        (np.array([(1,)], [("a", int)])[0], {"a": 1})]
    with Proxy(daemon) as proxy:
        learner = coppice.Client(proxy.url).learner("l", "regression", algorithm="linear")
        learner.update({f"v{place}": value for place, (value, _) in enumerate(cases)}, np.int64(1))
    sent = json.loads(proxy.calls[-1][3])["x"].values()
    assert list(map(repr, sent)) == [repr(expected) for _, expected in cases]


def test_a_frames_columns_keep_their_types(learner):
    frame = pd.DataFrame({
        "when": pd.date_range("2024-01-01 00:00:00.123456789", periods=40, freq="61min", tz="UTC"),
        "count": pd.array([1, None] * 20, "Int64"), "open": pd.array([True, None] * 20, "boolean"),
        "zip": pd.Categorical([90210, 10001, None, 10001] * 10), 7: [0.5, np.nan] * 20,
        "city": pd.Categorical(["Oslo", None] * 20), "y": np.arange(40.0)})
    frame.loc[3, "when"] = pd.NaT
    learner.update_many(frame, "y")
    inputs = learner.frames.inputs()
    assert inputs["count"].to_dict() == {"when": 39, "count": 20, "open": 20, "zip": 30, "7": 20,
                                         "city": 20}
    assert inputs.loc[["when", "zip", "city", "7"], "read_as"].tolist() == [
        ["time"], ["category"], ["category"], ["number"]]
    X = frame.drop(columns="y")
    assert learner.predict(X.iloc[0]) == learner.predict_many(X)[0]


def test_an_input_that_has_taught_something_is_not_retyped(learner):
    learner.update({"zip": 5}, 1)
    with pytest.warns(coppice.CoppiceWarning, match="'zip' is categorical"):
        learner.update_many(pd.DataFrame({"zip": pd.Categorical([5])}), [1])
    assert learner.input("zip")["count"] == 2


def test_batches_equal_single_calls_and_show_their_progress(learner, capsys):
    frame, single = table("regression", 25), learner.clone("single")
    replies = learner.update_many(frame, "y", batch_size=10, progress=True)
    assert replies == [single.update(row.drop("y"), row["y"]) for _, row in frame.iterrows()]
    assert "] 25 of 25 rows" in capsys.readouterr().err.split("\r")[-1]
    seen = []
    learner.predict_many(iter([{"a": 1}] * 5), batch_size=2, progress=lambda *at: seen.append(at))
    assert seen == [(2, None), (4, None), (5, None)]
    assert learner.update_many(frame[:0], "y") == []


def test_late_labels_by_column(learner):
    frame = table("regression", 5).assign(order=list("abcde"))
    learner.predict_many(frame.drop(columns="y"), id="order")
    assert "order" not in learner.pending_id("a")["x"]
    assert learner.update_many(None, frame["y"], id=frame["order"])[-1]["step"] == 5


@pytest.mark.parametrize("column, value, code", [("y", np.nan, "missing_field"),
                                                 ("a", np.inf, "invalid_number"),
                                                 ("colour", b"red", "invalid_field")])
def test_a_bad_row_is_named_by_its_place_in_the_frame(learner, column, value, code):
    frame = table("regression", 30).astype({"colour": object})
    frame.loc[523, column] = value
    with pytest.raises(coppice.Invalid) as caught:
        learner.update_many(frame, "y", batch_size=10)
    assert (caught.value.code, caught.value.example, caught.value.done) == (code, 23, 20)
    assert learner.get()["step"] == 20
    with pytest.warns(coppice.CoppiceWarning, match="1 of 10 rows were skipped.*position 23"):
        rest = learner.frames.update_many(frame, "y", start=20, on_error="skip")
    assert rest["error.code"].dropna().to_dict() == {523: code}
    assert learner.get()["step"] == 29


def test_arguments_that_do_not_fit_teach_nothing(learner):
    frame = table("regression", 4)
    for X, y, named in [(frame, [1, 2], "y has 2 rows"), (frame, "z", "names no column"),
                        (frame[["a", "a"]], frame["y"], "two columns named 'a'"),
                        ({"a": [1]}, [1], "type dict"), (iter([{}, {}]), iter([1]), "fewer rows"),
                        ([{1: 1, "1": 2}], [1], "same text")]:
        with pytest.raises(coppice.Invalid, match=named):
            learner.update_many(X, y)
    assert learner.get()["step"] == 0
    with pytest.warns(coppice.CoppiceWarning, match="paired by position"):
        learner.update_many(frame[["a"]], frame["y"][::-1])


def test_replies_as_frames(daemon, learner):
    shop = coppice.Client(daemon.url).learner("shop", "classification", params={"trace_every": 20})
    frames, frame = shop.frames, table("classification", 100)
    assert frames.traces().empty and "utility" in frames.traces()
    answers = frames.update_many(frame, "y")
    assert answers.index.equals(frame.index) and answers["step"].tolist() == list(range(1, 101))
    assert answers.filter(like="probabilities").iloc[-1].sum() == pytest.approx(1)
    assert frames.features()["utility"].to_dict() == {
        each["id"]: each["utility"] for each in shop.features()["features"]}
    traces = frames.traces(limit=2)
    assert traces.index.unique().tolist() == [20, 40, 60, 80, 100]
    assert traces.equals(frames.traces()) and traces["time"].dt.year.min() > 2020
    assert frames.history(limit=2)["baselines.prior.accuracy"].between(0, 1).all()
    assert set(frames.expert_traces()["name"]) <= set(frames.experts().index)
    assert "red" in frames.terms("colour").index
    assert frames.calibration("low")["count"].sum() == shop.calibration("low")["count"]
    assert frames.thresholds("low")["recall"].max() == 1
    assert len(frames.layers()) == len(shop.layers()["layers"])
    assert len(frames.replacements()) == len(shop.replacements()["replacements"])
    for window in (10, 20):
        shop.patch(params={"metrics_window": window})
    assert frames.events(limit=1)["kind"].tolist().count("changed") == 2
    learner.update_many(table("regression", 50), "y")
    bands = learner.frames.predict_many(frame[["a"]], quantiles=np.array([0.1, 0.9]))
    assert (bands["quantiles.0.1"] < bands["quantiles.0.9"]).all()
