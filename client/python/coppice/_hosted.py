"""The learner behind an estimator. Libraries copy estimators freely, and expect copies to part."""

from __future__ import annotations

import os
import uuid
import weakref
from collections.abc import Sequence
from typing import Any

from ._calls import given
from ._client import Client
from ._errors import Error, NotFound, warn
from ._learner import Learner

Url = str | Sequence[str] | Client | None

PREFIX_LIMIT = 100  # leaves room for the rest of a scratch name, in 128 characters
CLEANUP_SECONDS = 5


class Hosted:
    """The stored learner `name`, or a scratch one that ends once nothing refers to it.

    Nothing is sent until the learner is asked for.
    """

    def __init__(self, url: Url, name: str | None, scratch: bool, definition: dict[str, Any],
                 snapshot: bytes | None = None) -> None:
        self.client = url if isinstance(url, Client) else Client(url)
        self.name, self.scratch = name, scratch or name is None
        self.definition, self.snapshot = definition, snapshot
        self.opened: Learner | None = None

    def learner(self, classes: Any = None) -> Learner:
        """`classes` are declared if the learner has to be created."""
        if self.opened is None:
            self.opened = self._make_scratch(classes) if self.scratch else self._find(classes)
        return self.opened

    def _find(self, classes: Any) -> Learner:
        assert self.name is not None
        try:
            self.client.learner(self.name)
        except NotFound:
            return self.client.learner(self.name, **self.definition, classes=classes)
        return self.client.learner(self.name, **self.definition)

    def _make_scratch(self, classes: Any) -> Learner:
        name = f"{(self.name or 'python')[:PREFIX_LIMIT]}.scratch-{uuid.uuid4().hex[:16]}"
        if self.snapshot is None:
            learner = self.client.learner(name, **self.definition, classes=classes)
        else:
            learner, self.snapshot = self.client.import_snapshot(name, self.snapshot), None
        # With connections of its own, as the collector may run while the client's are locked.
        cleaner = self.client.with_options(timeout=CLEANUP_SECONDS, patience=0)
        weakref.finalize(learner, _delete, Learner(cleaner, name), os.getpid())
        return learner

    def _state(self) -> bytes | None:
        if self.opened:
            return self.opened.snapshot()
        if self.scratch or self.name is None:
            return self.snapshot
        try:
            return Learner(self.client, self.name).snapshot()
        except NotFound:
            return None

    def __deepcopy__(self, _: object) -> Hosted:
        return Hosted(self.client, self.name, True, self.definition, self._state())

    def __reduce__(self) -> tuple[Any, ...]:
        """A stored learner is pickled by its name, and a scratch one by its contents."""
        return Hosted, (self.client, self.name, self.scratch, self.definition,
                        self._state() if self.scratch else None)


def definition_of(task: str, estimator: Any) -> dict[str, Any]:
    return given(task=task, algorithm=estimator.algorithm, params=estimator.params,
                 inputs=estimator.inputs, seed=estimator.seed)


def _delete(learner: Learner, owner: int) -> None:
    if os.getpid() != owner:
        return
    try:
        with learner.client:
            learner.delete()
    except NotFound:
        pass
    except Error as error:
        warn(f"the scratch learner {learner.name} was not deleted: {error}")
