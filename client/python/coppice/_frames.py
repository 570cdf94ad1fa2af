"""A learner's replies as pandas frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ._calls import Reply
from ._values import is_a

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import]

    from ._learner import Learner


class Frames:
    """`learner.frames`. Nested fields become columns such as `baselines.prior.mae`."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def predict_many(self, X: Any, **options: Any) -> DataFrame:
        """A row for each of X's, under X's index."""
        return _answers(self._learner.predict_many(X, **options), X, options)

    def update_many(self, X: Any, y: Any, **options: Any) -> DataFrame:
        """The predictions made before learning, and their losses, under X's index."""
        return _answers(self._learner.update_many(X, y, **options), y if X is None else X, options)

    def features(self) -> DataFrame:
        """The utilities now, by feature id."""
        return _table(self._learner.features()["features"], "id", "utility")

    def inputs(self) -> DataFrame:
        """The importances, by name. `levels` stays one column."""
        return _table(self._learner.inputs()["inputs"], "name", "importance", flat=False)

    def terms(self, input: str, **query: Any) -> DataFrame:
        """An input's strongest words, tags and levels."""
        return _table(self._learner.input(input, **query)["terms"], "text", "effect")

    def experts(self) -> DataFrame:
        """The experts' weights and shares, by name."""
        return _table(self._learner.experts()["experts"], "name", "share")

    def layers(self) -> DataFrame:
        """The hidden layers, by network."""
        return _table(self._learner.layers()["layers"], "network", "layer")

    def traces(self, **query: Any) -> DataFrame:
        """A row for each feature in each sample, by step."""
        return _table(self._sampled("features", query), "step", "time", "id", "utility")

    def expert_traces(self, **query: Any) -> DataFrame:
        """A row for each waking expert in each sample, by step."""
        return _table(self._sampled("experts", query), "step", "time", "name", "share")

    def history(self, **query: Any) -> DataFrame:
        """The scores over time, by step."""
        return _table(list(_paged(self._learner.history, "points", "from_", query)), "step", "time")

    def replacements(self, **query: Any) -> DataFrame:
        """The features that were replaced, by step."""
        rows = _paged(self._learner.replacements, "replacements", "from_", query)
        return _table(list(rows), "step", "removed", "added")

    def events(self, **query: Any) -> DataFrame:
        """The alarms and changes, by id."""
        rows = _paged(self._learner.events, "events", "after", query)
        return _table(list(rows), "id", "time", "kind")

    def thresholds(self, class_: Any = None, **query: Any) -> DataFrame:
        """One class's precision and recall, by threshold."""
        rows = self._learner.thresholds(class_, **query)["thresholds"]
        return _table(rows, "threshold", "precision", "recall")

    def calibration(self, class_: Any = None, **query: Any) -> DataFrame:
        """One class's predicted and observed rates, by each bin's lower edge."""
        rows = self._learner.calibration(class_, **query)["bins"]
        return _table(rows, "low", "predicted", "observed")

    def _sampled(self, field: str, query: dict[str, Any]) -> list[Reply]:
        return [{"step": sample["step"], "time": sample["time"], **each}
                for sample in _paged(self._learner.traces, "samples", "from_", query)
                for each in sample.get(field, ())]


def _paged(read: Callable[..., Reply], field: str, cursor: str,
           query: dict[str, Any]) -> Iterator[Reply]:
    while True:
        page = read(**query)
        yield from page[field]
        if page["next"] is None:
            return
        query = {**query, cursor: page["next"]}


def _table(rows: list[Reply], index: str, *columns: str, flat: bool = True) -> DataFrame:
    """`columns` are there even when there is no row."""
    import pandas

    frame = pandas.json_normalize(rows, max_level=None if flat else 0)
    if not rows:
        frame = pandas.DataFrame(columns=[index, *columns])
    if "time" in frame:
        frame["time"] = pandas.to_datetime(frame["time"].astype(float), unit="s", utc=True)
    return frame.set_index(index)


def _answers(replies: list[Reply], source: Any, options: dict[str, Any]) -> DataFrame:
    import pandas

    for reply in replies:
        if reply.get("quantiles"):
            reply["quantiles"] = dict(zip(map(str, options["quantiles"]), reply["quantiles"]))
        for field in ("probabilities", "quantiles"):
            if not reply.get(field):
                reply.pop(field, None)
    frame = pandas.json_normalize(replies) if replies else pandas.DataFrame(columns=["prediction"])
    if is_a(source, "pandas", "DataFrame", "Series"):
        frame.index = source.index[options.get("start", 0):]
    return frame
