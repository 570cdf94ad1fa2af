"""The mistakes of a first try are answered with the way to mend them."""

import pytest

L = "/v1/learners/shop"


@pytest.mark.parametrize("method, path, body, status, advice", [
    ("POST", L + "/update", {"temp": 3, "label": "a"}, 422, '{"x": {"temp": 21.5}, "y": "busy"}'),
    ("POST", L + "/predict", [1, 2, 3], 422, 'the form is {"x": {"temp": 21.5}}'),
    ("PUT", L, b"", 400, '{"task": "classification"}'),
    ("PUT", L, {"task": "regression", "robust": True}, 422, '{"params": {"robust": ...}}'),
    ("PATCH", L, {"pending_ttl": 5}, 422, '{"params": {"pending_ttl": ...}}'),
    ("POST", L, {"task": "regression"}, 405, "PUT creates a learner"),
    ("POST", L + "/updates", {}, 404, "the nearest is /v1/learners/{name}/update,"),
    ("GET", "/v1/learners/", None, 404, "the nearest is /v1/learners,"),
])
def test_advice(daemon, method, path, body, status, advice):
    assert daemon.request("PUT", L, {"task": "classification"}).body.endswith(b"}\n")
    reply = daemon.request(method, path, body)
    assert reply.status == status
    assert advice in reply.json["detail"]
    assert reply.body.endswith(b"}\n")
