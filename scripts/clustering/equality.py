"""Whether a learner of the cluster is, bit for bit, its twin on SQLite."""

from __future__ import annotations

import itertools
from typing import Any

from daemon import Client, Reply
from postgres import Postgres
from specimens import Specimen
from twins import Call, replay, require

STATE_BEGINS = len(b"COPPICE\n") + 1  # in a snapshot, after the magic and the format


def state_in(snapshot: bytes) -> bytes:
    """The rest of a snapshot has times in it."""
    size = 0
    for place in itertools.count():
        byte = snapshot[STATE_BEGINS + place]
        size |= (byte & 127) << 7 * place
        if byte < 128:
            break
    return snapshot[STATE_BEGINS + place + 1:][:size]


def timeless(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: timeless(item) for key, item in value.items() if key not in ("time", "due")}
    return [timeless(item) for item in value] if isinstance(value, list) else value


def whole_state(client: Client, path: str) -> dict[str, Any]:
    snapshot = client.request("GET", path + "/snapshot")
    require(snapshot.status == 200, f"{path}: {snapshot.body[:500]!r}")
    return {"state": state_in(snapshot.body),
            **{route: timeless(client.call("GET", f"{path}/{route}"))
               for route in ("traces", "metrics/history", "replacements")}}


def compare(postgres: Postgres, node: Client, twin: Client, learners: list[Specimen],
            acknowledged: dict[str, dict[str, tuple[Call, Reply]]]) -> None:
    stored = postgres.rows("SELECT name, convert_from(key, 'UTF8') FROM replies"
                           " JOIN learners ON learner = learners.id ORDER BY position")
    for learner in learners:
        order = [key for name, key in stored if name == learner.name]
        replay(twin, learner, order, acknowledged[learner.name])
        ours, twins = whole_state(node, learner.path), whole_state(twin, learner.path)
        for part in ours:
            require(ours[part] == twins[part], f"{learner.name}: its {part} is not the twin's")
    require(not postgres.rows("SELECT 1 FROM pending"), "ids still wait, though each had its label")
