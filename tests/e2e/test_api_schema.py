"""The OpenAPI document and the manual match the daemon, and a wrong reply is caught."""

import json
import re

import jsonschema
import pytest

import contract
from harness import ROOT, Reply

METHODS = {"get", "put", "post", "patch", "delete"}
MANUAL = (ROOT / "docs/api.md").read_text()


def documented_codes():
    responses = contract.DOCUMENT["components"]["responses"]
    return set(re.findall(r'"(\w+)"', "".join(re.findall(r'"enum": \[(.*?)\]',
                                                         json.dumps(responses)))))


def test_the_daemon_serves_the_document(daemon):
    served = daemon.call("GET", "/openapi.json")
    assert served == contract.DOCUMENT
    assert served["info"]["version"] == daemon.call("GET", "/healthz")["version"]
    for schema in served["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_it_lists_exactly_the_route_table():
    table = (ROOT / "daemon/api/routes.c").read_text()
    routes = {(method.lower(), ("/v1/learners/{name}" if learner else "") + rest)
              for method, learner, rest in re.findall(r'\{"([A-Z]+)", (L)? ?(?:"(.*?)")?,', table)}
    assert routes == {(method, path) for path, item in contract.DOCUMENT["paths"].items()
                      for method in METHODS & set(item)}


def test_it_lists_exactly_the_error_codes():
    source = "".join(path.read_text() for path in (ROOT / "daemon").rglob("*.[ch]"))
    codes = re.findall(r'(?:error_invalid\([^,]+|error_(?:set|fill)\([^,]+,[^,]+|note\(walk)'
                       r',\s*"([a-z_]+)",', source)
    before_serving = {"invalid_option", "start_failed"}
    assert set(codes) - before_serving == documented_codes()


@pytest.mark.parametrize("wrong", [
    lambda body: body.replace(b'"step":2', b'"step":2,"extra":1'),
    lambda body: body.replace(b'"step":2', b'"step":2,"step":2'),
    lambda body: body.replace(b'"step":2', b'"step":-2'),
    lambda body: body.replace(b'"step":2,', b''),
    lambda body: body.replace(b'"a":1', b'"a":1.5'),
    lambda body: body.replace(b'"a":1', b'"a":NaN'),
])
def test_a_wrong_reply_is_caught(create, wrong):
    learner = create("classification")
    learner.update({}, "a")
    reply = learner.request("POST", "/update", {"x": {}, "y": "a"})
    with pytest.raises(AssertionError):
        contract.check_reply("POST", learner.path + "/update",
                             Reply(200, reply.headers, wrong(reply.body)))


def shows(actual, expected):
    """Whether a reply holds all that the manual prints of it."""
    if isinstance(expected, dict):
        return all(key in actual and shows(actual[key], item) for key, item in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(shows, actual, expected))
    return expected in (actual, "...")


def test_the_manuals_examples_are_true(daemon):
    pages = MANUAL + "".join((ROOT / "docs" / name).read_text()
                             for name in ("late-labels.md", "choice.md"))
    blocks = re.findall(r"```http\n(.*?)\n```", pages, re.S)
    calls = "\n\n".join(blocks).split("\n\n")
    assert len(calls) > 15
    for call in calls:
        method, path, body, status, shown = re.fullmatch(
            r"(\w+) (\S+)\n(.*?)-> (\d+) (.*)", call, re.S).groups()
        reply = daemon.request(method, path, body.encode())
        assert reply.status == int(status), reply.body
        assert shows(reply.json, json.loads(shown.replace("...", '"..."'))), (call, reply.body)


def test_the_manual_lists_every_error_code():
    table = "".join(re.findall(r"^\| [45]\d\d.*", MANUAL, re.M))
    assert set(re.findall(r"`([a-z_]+)`", table)) == documented_codes()
