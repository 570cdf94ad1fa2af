"""Checks real calls against schema/openapi.json."""

import functools
import json
import re
from pathlib import Path

import jsonschema

DOCUMENT = json.loads((Path(__file__).resolve().parents[2] / "schema/openapi.json").read_text())
LINES = "application/x-ndjson"


def inlined(node):
    """A part of the document with every $ref replaced, which validates several times faster."""
    if isinstance(node, list):
        return [inlined(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return inlined(functools.reduce(dict.get, node["$ref"].split("/")[1:], DOCUMENT))
    return {key: inlined(value) for key, value in node.items()}


PATHS = {re.compile(re.sub(r"{\w+}", "[^/]+", path.replace("{input}", ".+"))): inlined(item)
         for path, item in DOCUMENT["paths"].items()}
UNROUTED = {"responses": {
    status: inlined(DOCUMENT["components"]["responses"][name])
    for status, name in [("400", "Malformed"), ("401", "Unauthorized"), ("403", "Forbidden"),
                         ("404", "NotFound"), ("405", "WrongMethod")]}}


def operation_of(method, target):
    method = "get" if method == "HEAD" else method.lower()
    for pattern, item in PATHS.items():
        if pattern.fullmatch(target.partition("?")[0]) and method in item:
            return item[method]
    return UNROUTED


def shape_of(value):
    if isinstance(value, dict):
        return tuple((key, shape_of(item)) for key, item in value.items())
    return frozenset(map(shape_of, value)) if isinstance(value, list) else type(value)


def abridged(value):
    """Keeps one item of each shape from a long list, since validation is slow."""
    if isinstance(value, dict):
        return {key: abridged(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    kept = value[:4] + list({shape_of(item): item for item in value[4:]}.values())
    return [abridged(item) for item in kept]


def require_valid(value, schema, what):
    errors = jsonschema.Draft202012Validator(schema).iter_errors(abridged(value))
    if error := jsonschema.exceptions.best_match(errors):
        raise AssertionError(f"{what} breaks schema/openapi.json at {list(error.absolute_path)}: "
                             f"{error.message[:400]}")


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


def unique(pairs):
    members = dict(pairs)
    assert len(members) == len(pairs), f"a key is repeated in {pairs}"
    return members


def parse_strictly(data):
    return json.loads(data.decode(), parse_constant=refuse_constant, object_pairs_hook=unique)


def check_reply(method, target, reply):
    what = f"the {reply.status} reply to {method} {target[:200]}"
    response = operation_of(method, target)["responses"].get(str(reply.status))
    assert response, f"{what} is not in schema/openapi.json: {reply.body[:300]}"
    for name, header in response.get("headers", {}).items():
        assert name in reply.headers or not header["required"], f"{what} lacks {name}"
        if name in reply.headers and "enum" in header["schema"]:
            require_valid(reply.headers[name], header["schema"], f"{name} in {what}")
    if "content" not in response:
        assert not reply.body, f"{what} has a body"
        return
    media = reply.headers.get_content_type()
    assert media in response["content"], f"{what} is {media}"
    schema = response["content"][media].get("schema")
    if schema and media == LINES:
        lines = [parse_strictly(line) for line in reply.body.splitlines()]
        require_valid(lines, {"items": schema}, what)
    elif schema and media.endswith("json") and method != "HEAD":
        require_valid(parse_strictly(reply.body), schema, what)


def check_accepted(method, target, body):
    """What the daemon took, the schema must allow."""
    content = operation_of(method, target).get("requestBody", {}).get("content", {})
    if isinstance(body, dict) and "application/json" in content:
        sent = {key: value for key, value in body.items() if value is not None}
        require_valid(json.loads(json.dumps(sent)), content["application/json"]["schema"],
                      f"the accepted body of {method} {target}")
