"""What every route's method shares: paths, queries, keys, bodies and warnings."""

from __future__ import annotations

import re
import uuid
from typing import Any
from urllib.parse import quote, urlencode

from ._errors import Invalid, warn, warnings_in
from ._retry import Nodes
from ._transport import Call
from ._values import encode, text_of

Reply = dict[str, Any]

KEY_LIMIT = 255


def given(**fields: Any) -> dict[str, Any]:
    """Without those that are None. A final _, as in `class_`, is dropped from a name."""
    return {name.removesuffix("_"): value for name, value in fields.items() if value is not None}


def segment(name: Any) -> str:
    """One part of a path."""
    text = text_of(name)
    if name is None or text in ("", ".", ".."):
        # A proxy could take pending/.. for the learner itself, and delete that.
        raise Invalid("invalid_name", f"{name!r} cannot stand in a URL's path")
    return quote(text, safe="")


def with_query(path: str, **fields: Any) -> str:
    query = {name: text_of(value) for name, value in given(**fields).items()}
    return f"{path}?{urlencode(query, quote_via=quote)}" if query else path


def key_or_new(key: str | None, limit: int = KEY_LIMIT) -> str:
    if key is None:
        return uuid.uuid4().hex
    if not (re.fullmatch("[ -~]+", key) and key == key.strip() and len(key) <= limit):
        raise Invalid("invalid_key", f"a key is 1 to {limit} printable ASCII characters, "
                                     "with no space at either end")
    return key


def send(nodes: Nodes, method: str, target: str, body: Any = None, key: str | None = None) -> Reply:
    reply = nodes.send(Call(method, target, None if body is None else encode(body), key=key))
    for text in warnings_in(reply):
        warn(text)
    return reply or {}
