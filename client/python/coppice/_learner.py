"""The routes of one learner."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._batches import Batches
from ._calls import Reply, given, key_or_new, segment, send, with_query
from ._errors import Denied, warn
from ._frames import Frames
from ._rows import coded_columns, count_of, examples_of, rows_of
from ._transport import Call

if TYPE_CHECKING:
    from ._client import Client

Id = str | int


class Learner:
    """A learner on a daemon, as `Client.learner` gives it. Replies are the API's, as dictionaries.

    Every change is sent under a new idempotency key, or under `key` if that is given. The
    `batching` of a method named `*_many` is any of `batch_size`, `on_error`, `progress`, `key`
    and `start`.
    """

    def __init__(self, client: Client, name: str) -> None:
        self.client, self.name = client, name
        self.path = f"/v1/learners/{segment(name)}"

    def __repr__(self) -> str:
        return f"Learner({self.client!r}, {self.name!r})"

    @property
    def frames(self) -> Frames:
        """The same replies as pandas frames, with every page."""
        return Frames(self)

    # Predicting and learning

    def predict(self, x: Any = None, *, id: Id | None = None, time: Any = None,
                explain: bool | None = None, quantiles: Sequence[float] | None = None,
                key: str | None = None, **fields: Any) -> Reply:
        """With an `id`, the daemon keeps `x` until its label comes. Choice takes `candidates`."""
        body = given(x=x, id=id, time=time, explain=explain, quantiles=quantiles, **fields)
        if id is None:
            return send(self.client._nodes, "POST", f"{self.path}/predict", body)
        return self._change("POST", "/predict", body, key)

    def update(self, x: Any = None, y: Any = None, *, id: Id | None = None,
               weight: float | None = None, time: Any = None,
               quantiles: Sequence[float] | None = None, key: str | None = None,
               **fields: Any) -> Reply:
        """Learns one example, and returns the prediction that was made before."""
        return self._change("POST", "/update", given(
            x=x, y=y, id=id, weight=weight, time=time, quantiles=quantiles, **fields), key)

    def predict_many(self, X: Any, *, id: Any = None, time: Any = None, explain: bool | None = None,
                     quantiles: Sequence[float] | None = None, **batching: Any) -> list[Reply]:
        """A reply for each row. `id` and `time` have a value for each, or name columns of X."""
        batches = self._batches("/predict", batching, changes=id is not None)
        examples, total = examples_of(X, id=id, time=time)
        shared = given(explain=explain, quantiles=quantiles)
        return batches.send((example | shared for example in examples), total)

    def update_many(self, X: Any, y: Any, *, id: Any = None, weight: Any = None, time: Any = None,
                    quantiles: Sequence[float] | None = None, **batching: Any) -> list[Reply]:
        """Learns the rows in order, and returns a reply for each.

        `y`, `id`, `weight` and `time` have a value for each row, or name columns of X, which are
        then no inputs. X is None for labels that come by `id`.
        """
        batches = self._batches("/update", batching)
        examples, total = examples_of(X, y=y, id=id, weight=weight, time=time)
        taken = [each for each in (y, id, weight, time) if isinstance(each, str)]
        with batches.resumable():
            self._declare_categories([name for name in coded_columns(X) if name not in taken])
        shared = given(quantiles=quantiles)
        return batches.send((example | shared for example in examples), total)

    def pending(self, *, held: bool = False, after: str | None = None,
                limit: int | None = None) -> Reply:
        """A page of the ids that wait; with `held`, of those that have their labels."""
        return self._get("/pending", held=held or None, after=after, limit=limit)

    def pending_id(self, id: Id) -> Reply:
        """One id that waits, with its inputs and prediction."""
        return self._get(f"/pending/{segment(id)}")

    def delete_pending(self, id: Id, *, key: str | None = None) -> None:
        """Drops an id without learning from it."""
        self._change("DELETE", f"/pending/{segment(id)}", None, key)

    # Control and choice

    def act(self, x: Any = None, *, episode: Id | None = None, reward: float | None = None,
            terminated: bool | None = None, truncated: bool | None = None,
            reset: bool | None = None, available: Sequence[Id] | None = None,
            key: str | None = None) -> Reply:
        """One step of an episode. `reward` belongs to its last action."""
        return self._change("POST", "/act", given(
            x=x, episode=episode, reward=reward, terminated=terminated, truncated=truncated,
            reset=reset, available=available), key)

    def choose(self, x: Any = None, candidates: Any = None, *, id: Id | None = None,
               slots: int | None = None, baseline: Any = None, time: Any = None,
               explain: bool | None = None, key: str | None = None) -> Reply:
        """Picks among `candidates`. The reply's `id` is what `reward` takes."""
        return self._change("POST", "/choose", given(
            x=x, candidates=candidates, id=id, slots=slots, baseline=baseline, time=time,
            explain=explain), key)

    def reward(self, id: Id, reward: Any, *, slot: int | None = None, time: Any = None,
               key: str | None = None) -> Reply:
        """Credits a decision, or one of its slots."""
        return self._change("POST", "/reward", given(id=id, reward=reward, slot=slot, time=time),
                            key)

    def choose_many(self, offers: Iterable[Any], **batching: Any) -> list[Reply]:
        """Each of `offers`, a dictionary or a frame's row, has the arguments of `choose`."""
        return self._send_whole("/choose", offers, batching)

    def reward_many(self, rewards: Iterable[Any], **batching: Any) -> list[Reply]:
        """Each of `rewards`, a dictionary or a frame's row, has the arguments of `reward`."""
        return self._send_whole("/reward", rewards, batching)

    def update_logged(self, decisions: Iterable[Any], **batching: Any) -> list[Reply]:
        """Learns from logged decisions, in the form that `decisions` gives."""
        return self._send_whole("/update", decisions, batching)

    def decisions(self, *, after: str | None = None, limit: int | None = None) -> Reply:
        """A page of the decisions that are kept."""
        return self._get("/decisions", after=after, limit=limit)

    def evaluate(self, decisions: Iterable[Any]) -> Reply:
        """Estimates what a policy would have earned, from its choice for each decision's `id`."""
        return send(self.client._nodes, "POST", f"{self.path}/evaluate",
                    {"decisions": list(rows_of(decisions, "decisions"))})

    # Scores, and what has been learned

    def metrics(self) -> Reply:
        """Scores over all examples and the recent ones, beside those of the baselines."""
        return self._get("/metrics")

    def history(self, *, from_: int | None = None, to: int | None = None,
                limit: int | None = None) -> Reply:
        """A page of scores over time; pass its `next` as `from_`."""
        return self._get("/metrics/history", from_=from_, to=to, limit=limit)

    def thresholds(self, class_: Any = None, *, span: str | None = None) -> Reply:
        """One class's precision and recall at each threshold."""
        return self._get("/metrics/thresholds", class_=class_, span=span)

    def calibration(self, class_: Any = None, *, span: str | None = None) -> Reply:
        """One class's predicted probabilities beside its observed rates."""
        return self._get("/metrics/calibration", class_=class_, span=span)

    def events(self, *, after: int | None = None, limit: int | None = None) -> Reply:
        """A page of alarms and changes."""
        return self._get("/events", after=after, limit=limit)

    def replacements(self, *, from_: int | None = None, to: int | None = None,
                     limit: int | None = None) -> Reply:
        """A page of the features that were replaced."""
        return self._get("/replacements", from_=from_, to=to, limit=limit)

    def inputs(self) -> Reply:
        """The inputs, most important first."""
        return self._get("/inputs")

    def input(self, name: str, *, class_: Any = None, output: Id | None = None,
              limit: int | None = None) -> Reply:
        """One input, with its strongest terms."""
        return self._get("/inputs/-", name=name, class_=class_, output=output, limit=limit)

    def experts(self) -> Reply:
        """The models that `adaptive` blends."""
        return self._get("/experts")

    def features(self) -> Reply:
        """The features with their utilities, most useful first."""
        return self._get("/features")

    def feature(self, id: int) -> Reply:
        """One feature, with its weights."""
        return self._get(f"/features/{segment(id)}")

    def layers(self) -> Reply:
        """The hidden layers, with their signs of lost plasticity."""
        return self._get("/layers")

    def traces(self, *, feature: int | None = None, from_: int | None = None, to: int | None = None,
               limit: int | None = None) -> Reply:
        """A page of samples of the features' utilities and the experts' shares."""
        return self._get("/traces", feature=feature, from_=from_, to=to, limit=limit)

    # Managing

    def get(self) -> Reply:
        """The definition, with every default, and the step."""
        return self._get("")

    def patch(self, *, key: str | None = None, **changes: Any) -> Reply:
        """Changes `params`, `inputs`, `frozen`, `classes_closed` or `time`."""
        return self._change("PATCH", "", changes, key)

    def delete(self, *, key: str | None = None) -> None:
        """Deletes the learner, with its checkpoints."""
        self._change("DELETE", "", None, key)

    def clone(self, name: str, *, checkpoint: int | None = None, key: str | None = None) -> Learner:
        """A new learner that starts as this one is now, or was at a checkpoint."""
        clone = Learner(self.client, name)
        clone._change("PUT", "", {"from": given(learner=self.name, checkpoint=checkpoint)}, key)
        return clone

    def snapshot(self, *, clone: int | None = None) -> bytes:
        """The learner as bytes, for `Client.import_snapshot`."""
        target = with_query(f"{self.path}/snapshot", clone=clone)
        return bytes(self.client._nodes.send(Call("GET", target, raw=True)))

    def save_snapshot(self, path: str | os.PathLike[str], *, clone: int | None = None) -> None:
        """Streams the snapshot to a file."""
        target = with_query(f"{self.path}/snapshot", clone=clone)
        self.client._nodes.send(Call("GET", target, save_to=Path(path)))

    def checkpoints(self) -> Reply:
        """The checkpoints of every kind."""
        return self._get("/checkpoints")

    def checkpoint(self, label: Id | None = None, *, key: str | None = None) -> Reply:
        """Takes a checkpoint, which is kept until it is deleted."""
        return self._change("POST", "/checkpoints", given(label=label), key)

    def restore(self, checkpoint: int, *, drop_keys: bool = False, key: str | None = None) -> Reply:
        """Rolls back. Restore the reply's `undo` to go forward again."""
        route = f"/checkpoints/{segment(checkpoint)}/restore"
        return self._change("POST", with_query(route, drop_keys=drop_keys or None), None, key)

    def delete_checkpoint(self, checkpoint: int, *, key: str | None = None) -> None:
        """Drops a checkpoint."""
        self._change("DELETE", f"/checkpoints/{segment(checkpoint)}", None, key)

    def forget(self, *, steps: Sequence[int] | None = None, where: Mapping[str, Any] | None = None,
               dry_run: bool | None = None, key: str | None = None) -> Reply:
        """Takes back the steps from `steps[0]` to `steps[1]`, or erases an input's value."""
        return self._change("POST", "/forget", given(steps=steps, where=where, dry_run=dry_run),
                            key)

    def challengers(self) -> Reply:
        """The challengers, each with its verdict."""
        return self._get("/challengers")

    def challenge(self, name: str, *, key: str | None = None, **definition: Any) -> Reply:
        """Starts a challenger. Write its `from` as `from_`."""
        return self._change("PUT", f"/challengers/{segment(name)}", given(**definition), key)

    def challenger(self, name: str) -> Reply:
        """One challenger, with its verdict."""
        return self._get(f"/challengers/{segment(name)}")

    def promote(self, name: str, *, key: str | None = None) -> Reply:
        """Makes a challenger the live model."""
        return self._change("POST", f"/challengers/{segment(name)}/promote", None, key)

    def delete_challenger(self, name: str, *, key: str | None = None) -> None:
        """Drops a challenger."""
        self._change("DELETE", f"/challengers/{segment(name)}", None, key)

    def _get(self, route: str, **query: Any) -> Reply:
        return send(self.client._nodes, "GET", with_query(self.path + route, **query))

    def _change(self, method: str, route: str, body: Any, key: str | None) -> Reply:
        return send(self.client._nodes, method, self.path + route, body, key_or_new(key))

    def _batches(self, route: str, batching: dict[str, Any], changes: bool = True) -> Batches:
        return Batches(self.client._nodes, self.path + route, changes, **batching)

    def _send_whole(self, route: str, bodies: Any, batching: dict[str, Any]) -> list[Reply]:
        return self._batches(route, batching).send(rows_of(bodies, route[1:]), count_of(bodies))

    def _declare_categories(self, names: list[str]) -> None:
        """Declares only inputs that are new, since retyping one loses what it has taught."""
        if not names:
            return
        types = {each["name"]: each["type"] for each in self.get()["inputs"]}
        undeclared = [name for name in names if types.get(name) == "auto"]
        if new := [name for name in names if name not in types]:
            try:
                self.patch(inputs=[{"name": name, "type": "category"} for name in new])
            except Denied:
                undeclared += new
        for name in undeclared:
            warn(f"the column {name!r} is categorical, but the learner reads its levels as "
                 f"numbers; call patch(inputs=[{{'name': {name!r}, 'type': 'category'}}]) with "
                 "the full token")
