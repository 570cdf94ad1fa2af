"""The Python package's routes, errors, warnings and retries."""

import json
import os
import pickle
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import contract
from harness import FOR_GOOD, rows
from python_package import Proxy, coppice, names_on
from test_access import make_certificate


@pytest.fixture
def proxy(daemon):
    with Proxy(daemon) as made:
        yield made


@pytest.fixture
def dead_url():
    """A port of the test's own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def columns(task, count):
    examples = rows(task, count)
    return [each["x"] for each in examples], [each["y"] for each in examples]


def linear(client, name="l", task="regression"):
    return client.learner(name, task, algorithm="linear")


def problem(status, code, **more):
    return status, json.dumps({"code": code, "detail": "from the proxy", **more}).encode()


def tour_of_learning(shop):
    assert shop.update_many(*columns("classification", 120))[-1]["step"] == 120
    assert "explanation" in shop.predict({"a": 1}, explain=True)
    odd = "a/b ?%2F#é"
    shop.predict_many([{"a": 1}, {"a": 2}], id=[odd, 7])
    assert {each["id"] for each in shop.pending()["pending"]} == {odd, "7"}
    assert shop.pending(held=True)["pending"] == []
    assert shop.pending_id(odd)["x"] == {"a": 1}
    shop.delete_pending(odd)
    assert shop.update(id=7, y="low")["step"] == 121
    assert shop.metrics()["pending"] == 0
    assert shop.history(from_=100, to=100)["points"][0]["step"] == 100
    assert shop.thresholds("low", span="all")["class"] == shop.calibration("low")["class"] == "low"
    assert len(shop.input("colour", class_="high", limit=1)["terms"]) == 1
    assert len(shop.inputs()["inputs"]) == 3
    best = shop.features()["features"][0]["id"]
    assert shop.feature(best)["id"] == best
    assert shop.experts()["experts"] and shop.layers()["layers"] and shop.traces()["samples"]
    assert shop.replacements(limit=1000)["next"] is None


def tour_of_managing(client, shop, folder):
    mark = shop.checkpoint("before")["id"]
    assert shop.forget(steps=(120, 121), dry_run=True)["forgotten"] == 2
    shop.update({"a": 1}, "low")
    assert shop.clone("clone", checkpoint=mark).get()["step"] == 121
    assert shop.restore(mark, drop_keys=True)["step"] == 121
    shop.delete_checkpoint(mark)
    assert "before" not in [each["label"] for each in shop.checkpoints()["checkpoints"]]
    assert "restored" in [each["kind"] for each in shop.events(after=0)["events"]]
    for name in ("one", "two"):
        shop.challenge(name, algorithm="linear", from_="empty")
    shop.delete_challenger("two")
    assert shop.challengers()["challengers"] == [shop.challenger("one")]
    assert shop.promote("one")["algorithm"] == "linear"
    assert shop.patch(params={"metrics_window": 50})["params"]["metrics_window"] == 50
    shop.save_snapshot(folder / "snapshot")
    for name, source in [("file", folder / "snapshot"), ("bytes", shop.snapshot())]:
        assert client.import_snapshot(name, source).metrics() == shop.metrics()
    shop.delete()


def tour_of_acting(client):
    cart = client.learner("cart", "control", actions=["left", "right"])
    assert cart.act([0.1], episode=1, available=["left"])["action"] == "left"
    assert cart.act(episode=1, reward=0, terminated=True)["return"] == 0
    news = client.learner("news", "choice", params={"keep_history": FOR_GOOD})
    picks = [news.choose({"hour": 9}, ["a", "b"]),
             *news.choose_many([{"candidates": ["a", "b"]}] * 2)]
    news.reward(picks[0]["id"], 1)
    assert news.reward_many({"id": pick["id"], "reward": 0} for pick in picks[1:])[-1]["step"] == 3
    logged = news.decisions()["decisions"]
    with pytest.warns(coppice.CoppiceWarning):
        assert news.evaluate({"id": each["id"], "choice": "a"} for each in logged)["count"] == 3
    assert client.learner("again", "choice").update_logged(logged)[-1]["step"] == 3
    assert news.predict(candidates=["a", "b"])["choice"] in ("a", "b")


def test_every_route_has_a_method_and_one_connection_serves_them(proxy, tmp_path):
    with coppice.Client(proxy.url) as client:
        shop = client.learner("shop", "classification", params={"keep_history": FOR_GOOD})
        tour_of_learning(shop)
        tour_of_managing(client, shop, tmp_path)
        tour_of_acting(client)
        assert client.learners(after="bytes", limit=1)["learners"][0]["name"] == "cart"
        assert client.algorithms()["algorithms"] and client.cluster()["nodes"]
        assert client.events(limit=1000)["next"] is None
        assert (client.healthz()["version"], client.readyz()["status"]) == (coppice.__version__,
                                                                            "ready")
        assert "coppice_" in client.metrics() and "paths" in client.openapi()
        client.backup(tmp_path / "backup")
        assert (tmp_path / "backup").read_bytes().startswith(b"SQLite format 3")
    called = {contract.operation_of(*call[:2]).get("operationId") for call in proxy.calls}
    routes = {operation["operationId"] for path, item in contract.DOCUMENT["paths"].items()
              for method, operation in item.items()
              if method in ("get", "put", "post", "patch", "delete")
              and path not in ("/", "/web/{file}")}
    assert routes - called == set()
    assert len(proxy.peers) == 1
    for method, path, key, body in proxy.calls:
        reads = method == "GET" or path.endswith("/evaluate") or (
            path.endswith("/predict") and b'"id"' not in body)
        assert (key is None) == reads, (method, path)


def test_errors_carry_their_code_and_survive_a_pickle(daemon):
    client = coppice.Client(daemon.url)
    learner = linear(client)
    for call, kind, code, status in [
            (lambda: client.learner("absent"), coppice.NotFound, "unknown_learner", 404),
            (lambda: client.learner("l", "choice"), coppice.Conflict, "learner_exists", 409),
            (lambda: learner.update({"a": 1}), coppice.Invalid, "missing_field", 422),
            (lambda: learner.predict({}, explian=True), coppice.Invalid, "unknown_field", 422),
            (lambda: learner.delete_pending(".."), coppice.Invalid, "invalid_name", None),
            (lambda: learner.update({}, 1, key="a\r\nb"), coppice.Invalid, "invalid_key", None)]:
        with pytest.raises(kind, match=code) as caught:
            call()
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (copy.code, copy.status, copy.outcome_unknown) == (code, status, False)
    assert learner.get()["step"] == 0


@pytest.mark.parametrize("url", ["", [], "ftp://127.0.0.1:1", "http://me:secret@127.0.0.1:1",
                                 "http://127.0.0.1:1?a", "http://127.0.0.1:port"])
def test_a_bad_url_is_refused_and_not_shown(url):
    with pytest.raises(ValueError, match="URL") as caught:
        coppice.Client(url)
    assert "secret" not in str(caught.value)


def test_warnings_point_at_the_caller_and_are_counted_in_batches(daemon):
    learner = linear(coppice.Client(daemon.url))
    learner.update_many(*columns("regression", 30))
    with pytest.warns(coppice.CoppiceWarning) as caught:
        reply = learner.predict({"a": "mild"})
        learner.predict_many([{"a": "mild"}] * 5, batch_size=2)
    [text] = reply["warnings"]
    assert [str(each.message) for each in caught] == [text, f"{text} (5 rows)"]
    assert {each.filename for each in caught} == {__file__}


def test_tokens_and_tls(start_daemon, tmp_path, monkeypatch):
    certificate, key = make_certificate(tmp_path, "one")
    for role in ("full", "learn"):
        (tmp_path / role).write_text(role * 8)
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key, "--token-file",
                          tmp_path / "full", "--learn-token-file", tmp_path / "learn")
    monkeypatch.setenv("COPPICE_TOKEN", "full" * 8)
    client = coppice.Client(daemon.url, ca_file=certificate)
    linear(client)
    assert b"fullfull" not in pickle.dumps(client)
    lesser = client.with_options(token="learn" * 8)
    assert lesser.learner("l", "regression").update({"a": 1}, 2)["step"] == 1
    assert "learnlearn" not in repr(lesser)
    with pytest.raises(coppice.Denied, match="forbidden"):
        lesser.learner("l", "classification")
    with pytest.raises(coppice.Denied, match="unauthorized"):
        client.with_options(token="wrong").learners()
    with pytest.raises(coppice.Unavailable) as caught:
        linear(client.with_options(ca_file=make_certificate(tmp_path, "other")[0]))
    assert (caught.value.code, caught.value.outcome_unknown) == ("tls", False)


@pytest.mark.parametrize("fault", ["lose", "cut", (502, b"<html>"), problem(503, "overloaded")])
def test_a_failed_call_is_repeated_and_counts_once(daemon, proxy, fault):
    learner = linear(coppice.Client(proxy.url))
    proxy.faults = [fault]
    assert learner.update({"a": 1}, 2)["step"] == learner.get()["step"] == 1
    proxy.faults = [fault]
    learner.delete()
    assert names_on(daemon) == []


@pytest.mark.parametrize("faults, code, unknown", [
    ([problem(503, "learner_damaged")], "learner_damaged", False),
    (["lose", problem(401, "unauthorized")], "unauthorized", True),
    (["lose", problem(413, "body_too_large")], "body_too_large", True),
    ([problem(503, "storage_failed", outcome="unknown"), problem(404, "unknown_id")],
     "unknown_id", True),
    ([(200, b"<html>")], "bad_reply", True)])
def test_an_error_says_whether_the_change_may_have_been_made(proxy, faults, code, unknown):
    learner = linear(coppice.Client(proxy.url))
    proxy.faults = list(faults)
    with pytest.raises(coppice.Error) as caught:
        learner.update({"a": 1}, 2)
    error = caught.value
    assert (error.code, error.outcome_unknown) == (code, unknown)
    assert isinstance(error, coppice.Refused) != unknown
    assert learner.update({"a": 1}, 2, key=error.key)["step"] == 1


def test_several_urls_and_the_last_that_answered_goes_first(daemon, proxy, dead_url):
    proxy.faults = [problem(503, "shutting_down")]
    client = coppice.Client(f"{dead_url}, {proxy.url},{daemon.url}", patience=0)
    assert linear(client).update({"a": 1}, 2)["step"] == 1
    assert len(proxy.calls) == 1
    proxy.faults = [problem(503, "cut_off")]
    with pytest.raises(coppice.Unavailable, match=r"\(unreachable\), .*\(cut_off\)") as caught:
        linear(coppice.Client([dead_url, proxy.url], patience=0))
    assert not caught.value.outcome_unknown


def test_a_silent_daemon_is_a_timeout():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = coppice.Client(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.2,
                                patience=0)
        with pytest.raises(coppice.Unavailable, match="timeout"):
            client.healthz()


def test_a_broken_download_leaves_the_old_file(proxy, tmp_path):
    learner = linear(coppice.Client(proxy.url, patience=0))
    (tmp_path / "kept").write_text("old")
    proxy.faults = ["cut"]
    with pytest.raises(coppice.Unavailable):
        learner.save_snapshot(tmp_path / "kept")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_killing_the_daemon_in_update_many_loses_and_doubles_nothing(daemon):
    client, (X, y) = coppice.Client(daemon.url, patience=120), columns("regression", 3000)
    twin, learner = linear(client, "twin"), linear(client)
    expected, kills = twin.update_many(X, y), []

    def kill_soon(done, _):
        if done % 600 == 0 and done < len(X):
            for earlier in kills:
                earlier.join()
            kills.append(threading.Timer(len(kills) * 0.002, daemon.restart))
            kills[-1].start()

    try:
        replies = learner.update_many(X, y, batch_size=100, progress=kill_soon)
    finally:
        for kill in kills:
            kill.join()
    assert len(kills) == 4
    assert replies == expected
    assert learner.metrics() == twin.metrics()


def test_update_many_goes_on_from_where_it_gave_up(daemon, proxy):
    client, (X, y) = coppice.Client(proxy.url, patience=0), columns("regression", 50)
    expected, learner = linear(client, "twin").update_many(X, y), linear(client)
    proxy.faults = [None, None, "lose"]
    with pytest.raises(coppice.Unavailable, match="start=20") as caught:
        learner.update_many(X, y, batch_size=10)
    daemon.restart(signal.SIGKILL)
    assert learner.get()["step"] == 30
    rest = {"key": caught.value.key, "start": caught.value.done}
    with pytest.raises(coppice.Invalid, match="key_reused"):
        learner.update_many(X, y, batch_size=7, **rest)
    assert learner.update_many(X, y, batch_size=10, **rest) == expected[20:]
    assert learner.get()["step"] == 50


def test_a_repeat_too_long_to_be_kept_still_has_a_reply_for_each_row(proxy):
    labels = [f"{number:0200}" for number in range(20)]
    learner = coppice.Client(proxy.url).learner("l", "classification", algorithm="linear",
                                                classes=labels)
    proxy.faults = ["lose"]
    with pytest.warns(coppice.CoppiceWarning, match="too long to be repeated"):
        replies = learner.update_many([{"a": 1}] * 300, labels * 15)
    assert [reply["replayed"] for reply in replies] == [True] * 300
    assert learner.get()["step"] == 300


def test_batches_shrink_to_the_daemons_limit(start_daemon):
    learner = linear(coppice.Client(start_daemon("--max-body", "1M").url))
    learner.patch(inputs=[{"name": "wide", "type": "ignore"}])
    replies = learner.update_many([{"wide": "w" * 100_000}] * 30, range(30))
    assert [reply["step"] for reply in replies] == list(range(1, 31))
    with pytest.raises(coppice.Invalid, match="body_too_large"):
        learner.update_many([{"wide": "w" * 1_100_000}], [1])


def test_threads_and_forked_children_share_a_client(proxy):
    learner = linear(coppice.Client(proxy.url))
    if not (child := os.fork()):
        try:
            learner.update({"a": 0}, 0)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert len(proxy.peers) == 2
    with ThreadPoolExecutor(4) as pool:
        steps = pool.map(lambda n: learner.update({"a": n}, n)["step"], range(40))
    assert sorted(steps) == list(range(2, 42))


def test_a_halved_batch_whose_answer_is_lost_is_resumed(start_daemon):
    with Proxy(start_daemon("--max-body", "1M")) as proxy:
        learner = linear(coppice.Client(proxy.url, patience=0))
        learner.patch(inputs=[{"name": "wide", "type": "ignore"}])
        X, y = [{"wide": "w" * 100_000}] * 27, range(27)
        proxy.faults = [None] * 3 + ["lose"]  # two are too large, and the third is learned
        with pytest.raises(coppice.Unavailable) as caught:
            learner.update_many(X, y)
        assert 0 < caught.value.done < learner.get()["step"]
        learner.update_many(X, y, key=caught.value.key, start=caught.value.done)
        assert learner.get()["step"] == 27


def test_a_spent_iterator_cannot_be_resumed(daemon):
    with pytest.raises(ValueError, match="start is 3, but there are only 0 rows"):
        linear(coppice.Client(daemon.url)).update_many(iter([]), iter([]), start=3)


def test_a_page_that_is_no_backup_replaces_none(proxy, tmp_path):
    (tmp_path / "kept").write_text("old")
    proxy.faults = [(200, b"<html>Please sign in to go on</html>")]
    with pytest.raises(coppice.Unavailable, match="not as a Coppice daemon"):
        coppice.Client(proxy.url, patience=0).backup(tmp_path / "kept")
    assert (tmp_path / "kept").read_text() == "old"
