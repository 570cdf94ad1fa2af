"""Forgetting by steps and by value, the kept history, and scheduled checkpoints."""

import contextlib
import itertools
import random
import signal
import sqlite3
import struct
import threading

import pytest

import on_postgres
from command_line import CommandLine, wait_until
from harness import FOR_GOOD, ROOT, Client, Learner, refused, rows, sql

PERSON = "u-17-karin"
KEPT = {"keep_history": FOR_GOOD, "trace_every": 20, "trace_keep": 8}
SUPERVISED = [("adaptive", 1, "classification"), ("adaptive", 2, "regression"),
              ("adaptive", 2, "classification"), ("linear", 1, "regression"),
              ("generate_and_test", 1, "regression"), ("rules", 1, "classification"),
              ("elf", 1, "regression")]


def visits(task, count, seed=0):
    """Every ninth is the person's."""
    rng = random.Random(seed)
    return [{**one, "x": {**one["x"], "user": PERSON if i % 9 == 4 else f"v{rng.randrange(30)}"}}
            for i, one in enumerate(rows(task, count, seed))]


def others(examples):
    return [one for one in examples if one["x"]["user"] != PERSON]


def state(learner):
    """All of it, as a snapshot holds it."""
    snapshot, size, at = learner.snapshot(), 0, 9
    while True:
        size |= (snapshot[at] & 127) << 7 * (at - 9)
        at += 1
        if snapshot[at - 1] < 128:
            return snapshot[at:at + size]


def reports(learner):
    return [learner.get(route) for route in ("/features", "/inputs")] + [
        [(one["step"], one["features"]) for one in learner.get("/traces")["samples"]],
        learner.get("/replacements")["replacements"],
        [(one["step"], one["count"]) for one in learner.get("/metrics/history")["points"]]]


def without_store_warning(answer, body):
    """On PostgreSQL, an erasure must end its warnings with one about the rows that stay there."""
    if on_postgres.WANTED and "where" in body and not body.get("dry_run"):
        assert "PostgreSQL keeps old rows" in answer["warnings"].pop()
        if not answer["warnings"]:
            del answer["warnings"]
    return answer


def forget(learner, **body):
    return without_store_warning(learner.post("/forget", body), body)


def on_disk(daemon, value=PERSON):
    return daemon.holders_of(value)


def checkpoints(learner, kind):
    return [one for one in learner.get("/checkpoints")["checkpoints"] if one["kind"] == kind]


@pytest.mark.parametrize("algorithm, revision, task", SUPERVISED)
def test_it_equals_a_twin_that_never_saw_a_batch_or_a_person(daemon, create, algorithm, revision,
                                                             task):
    learner, twin = (create(task, algorithm=algorithm, revision=revision, params=KEPT)
                     for _ in range(2))
    first, bad, last = (visits(task, count, count) for count in (150, 50, 200))
    learner.learn(first)
    learner.learn(bad)
    learner.patch(params={"metrics_window": 40})
    learner.learn(last)
    twin.learn(others(first))
    twin.patch(params={"metrics_window": 40})
    twin.learn(others(last))

    reply = forget(learner, steps=[151, 200])
    assert (reply["forgotten"], reply["exact"], reply["step"]) == (50, True, 350)
    assert on_disk(daemon)
    gone = 350 - len(others(first + last))
    assert forget(learner, where={"user": PERSON}) == {
        "forgotten": gone, "exact": True, "step": 350 - gone, "pending": 0,
        "checkpoints": [reply["undo"]], "undo": None, "dry_run": False}
    assert not on_disk(daemon)
    assert state(learner) == state(twin)
    assert reports(learner) == reports(twin)

    more = others(visits(task, 30, 4))
    assert learner.learn(more) == twin.learn(more)
    daemon.restart()
    assert state(learner) == state(twin)


@pytest.mark.parametrize("algorithm, revision, task", SUPERVISED)
def test_without_history_a_value_is_erased_though_not_exactly(daemon, create, algorithm, revision,
                                                              task):
    learner = create(task, algorithm=algorithm, revision=revision)
    before = learner.post("/checkpoints")["id"]
    examples = visits(task, 700)
    learner.learn(examples)
    after = learner.post("/checkpoints")["id"]
    reply = forget(learner, where={"user": PERSON})
    assert (reply["exact"], reply["step"], reply["checkpoints"]) == (False, 700, [after])
    assert reply["forgotten"] == 700 - len(others(examples))
    assert "keep_history" in reply["warnings"][0]
    assert [one["id"] for one in checkpoints(learner, "user")] == [before]
    assert not on_disk(daemon) and PERSON.encode() not in learner.snapshot()

    x = examples[0]["x"]
    known, stranger = (learner.predict({**x, "user": user}) for user in (PERSON, "someone-new"))
    assert known["prediction"] == stranger["prediction"]
    assert known.get("probabilities") == stranger.get("probabilities")
    clone = Learner(daemon, "clone").create({"from": {"learner": learner.name}})
    more = others(visits(task, 150, 1))
    assert learner.learn(more) == clone.learn(more)
    again = forget(learner, where={"user": PERSON})
    assert (again["forgotten"], again["exact"]) == (0, False)


def test_a_numeric_id_leaves_the_rows_that_a_learner_remembers(create):
    learner = create("regression")
    learner.learn([{"x": {"user": 7700000 + i % 40, "a": i % 7}, "y": i % 5} for i in range(300)])
    assert struct.pack("<d", 7700017) in learner.snapshot()
    assert forget(learner, where={"user": "7700017"})["forgotten"] == 8
    assert struct.pack("<d", 7700017) not in learner.snapshot()
    assert b"7700017" not in learner.snapshot() and b"7700018" in learner.snapshot()


@pytest.mark.parametrize("x, where", [
    (lambda user: {"who": {"id": user}}, "who.id"), (lambda user: {"who": ["x", user]}, "who"),
    (lambda user: [1, user], "user"), (lambda user: [1, 2, user], "2")])
def test_values_are_found_in_objects_lists_and_positions(daemon, create, x, where):
    inputs = [{"name": "a"}, {"name": "user"}]
    learner, twin, plain = (create("regression", inputs=inputs, params=params)
                            for params in (KEPT, KEPT, {}))
    users = [PERSON, "ola", "second-person", "kari"] * 5
    for each in (learner, plain):
        each.learn([{"x": x(user), "y": len(user)} for user in users])
        forget(each, where={where: [PERSON, "second-person"]})
    twin.learn([{"x": x(user), "y": len(user)} for user in users[1::2]])
    assert state(learner) == state(twin)
    assert not on_disk(daemon) and not on_disk(daemon, "second-person")


def test_late_labels_are_relearned_as_late_and_waiting_ids_move_down(daemon, create):
    learner, twin = (create("classification", params=KEPT) for _ in range(2))
    examples = list(enumerate(visits("classification", 240)))

    def run(target, part, lag):
        for start in range(0, len(part), 40):
            target.post("/predict", [{"id": i, "x": one["x"]} for i, one in part[start:start + 40]
                                     if target is learner or one["x"]["user"] != PERSON])
            target.learn([{"id": i, "y": one["y"]} for i, one in part[start:start + 40 - lag]
                          if target is learner or one["x"]["user"] != PERSON])

    def waiting(target):
        return [(one["id"], one["step"]) for one in target.get("/pending")["pending"]]

    for each in (learner, twin):
        run(each, examples[:120], 5)
    step = learner.get()["step"]
    learner.learn(rows("classification", 25))
    for each in (learner, twin):
        run(each, examples[120:], 5)
        each.predict({"user": "last"}, id="last")
    forget(learner, steps=[step + 1, step + 25])
    dropped = len(waiting(learner)) - len(waiting(twin))
    assert forget(learner, where={"user": PERSON})["pending"] == dropped > 0
    daemon.restart()
    moved = Learner(daemon, "moved")
    assert moved.request("PUT", "/snapshot", learner.snapshot()).status == 201
    for each in (learner, moved, twin):
        each.predict({"user": "newer"}, id="newer")
    assert waiting(learner) == waiting(moved) == waiting(twin)
    labels = [{"id": name, "y": "low"} for name, _ in reversed(waiting(twin))]
    for each in (learner, moved, twin):
        each.learn(labels)
    probes = [{"x": one["x"]} for _, one in examples[:20]]
    assert learner.post("/predict", probes) == moved.post("/predict", probes)
    assert learner.post("/predict", probes) == twin.post("/predict", probes)
    assert learner.get("/features") == twin.get("/features")
    assert not on_disk(daemon)


def test_challengers_forget_too_through_copies_and_promotions(daemon, create):
    learner, twin, plain = (create("classification", params=params) for params in (KEPT, KEPT, {}))
    parts = [visits("classification", 60, seed) for seed in range(3)]
    for each in (learner, twin, plain):
        keep = others if each is twin else list
        each.learn(keep(parts[0]))
        for name, definition in [
                ("copy", {"from": "champion"}), ("cheap", {"algorithm": "linear"}),
                ("strict", {"inputs": [{"name": "user", "type": "number"}]})]:
            each.request("PUT", f"/challengers/{name}", definition)
        each.learn(keep(parts[1]))
        each.post("/challengers/cheap/promote")
        each.learn(keep(parts[2][:59]))
    assert forget(learner, where={"user": PERSON})["exact"]
    assert not forget(plain, where={"user": PERSON})["exact"]
    assert state(learner) == state(twin)
    assert not on_disk(daemon)


def test_examples_set_aside_from_a_clump_are_erased(daemon, create):
    learner = create("classification", algorithm="linear", clock="event",
                     params={"pending_ttl": 400, "default_y": 0})
    for start in range(0, 1200, 200):
        ids = range(start, start + 200)
        learner.post("/predict", [{"id": i, "x": {"user": "v" if i % 10 else PERSON}, "time": i}
                                  for i in ids])
        learner.learn([{"id": i, "y": 1, "time": ids[-1]} for i in ids[::10]])
    assert learner.get("/metrics")["set_aside"] > 0
    forget(learner, where={"user": PERSON})
    assert learner.get("/metrics").get("set_aside", 0) == 0
    assert not on_disk(daemon)


@pytest.mark.parametrize("algorithm", ["adaptive", "generate_and_test"])
def test_a_control_learner_forgets_episodes(daemon, create, algorithm):
    learner, twin, plain = (create("control", algorithm=algorithm, actions=["a", "b"],
                                   params=params) for params in (KEPT, KEPT, {}))

    def play(target, user, count, ends=True):
        for i in range(count):
            episode = f"{user}/{i}"
            target.act(episode=episode, x={"user": user, "at": 0})
            target.act(episode=episode, x={"user": user, "at": 1}, reward=i % 2)
            if ends:
                target.act(episode=episode, reward=1, terminated=True)

    for each in (learner, twin, plain):
        play(each, "ola", 6)
    play(learner, "bad", 3)
    for each in (learner, plain):
        play(each, PERSON, 2)
        play(each, PERSON, 1, ends=False)
    assert forget(learner, steps=[13, 18])["forgotten"] == 6
    assert forget(learner, where={"user": PERSON})["forgotten"] == 5
    assert state(learner) == state(twin)
    assert not forget(plain, where={"user": PERSON})["exact"]
    assert not on_disk(daemon)
    play(plain, "ola", 2)


def test_an_endless_episode_starts_anew_after_the_cut(daemon, create):
    learner = create("control", actions=["a", "b"], params=KEPT)
    learner.act(x={"at": 0})
    for i in range(20):
        learner.act(x={"at": i}, reward=1)
    reply = forget(learner, steps=[5, 8])
    assert (reply["forgotten"], reply["step"]) == (5, 15)
    assert forget(learner, steps=[1, 1])["step"] == 13
    assert learner.act(x={"at": 0}, reward=1)["step"] == 14


def test_a_value_leaves_ids_replies_keys_events_and_labels(daemon, create):
    learner = create("classification", params={**KEPT, "label_delay": 3600})
    learner.learn(others(visits("classification", 80)))
    labelled = learner.post("/checkpoints", {"label": f"before erasing {PERSON}"})["id"]
    clean = learner.post("/checkpoints")["id"]
    ask = {"id": "order-1", "x": {"colour": "red", "user": PERSON}}
    first = learner.request("POST", "/predict", ask, {"Idempotency-Key": "k"})
    assert PERSON.encode() in first.body
    learner.request("POST", "/update", {"id": "order-1", "y": "low"},
                    {"Idempotency-Key": f"label-{PERSON}"})
    learner.post("/predict", [{"id": f"{PERSON}:2", "x": {"a": 1}}, {"id": "kept", "x": {"a": 1}}])
    learner.request("PUT", f"/challengers/not-{PERSON}", {"algorithm": "linear"})
    learner.request("DELETE", f"/challengers/not-{PERSON}")
    key = {"Idempotency-Key": f"erase-{PERSON}"}

    before = learner.snapshot()
    counted = forget(learner, where={"user": PERSON}, dry_run=True)
    assert learner.snapshot() == before
    body = {"where": {"user": PERSON}}
    reply = learner.request("POST", "/forget", body, key)
    assert without_store_warning(reply.json, body) == {**counted, "dry_run": False}
    assert (reply.json["pending"], reply.json["checkpoints"]) == (2, [labelled])
    assert PERSON.encode() not in learner.snapshot()
    assert [one["id"] for one in checkpoints(learner, "user")] == [clean]
    metrics = learner.get("/metrics")
    assert (metrics["pending"], metrics["held"]) == (1, 0)
    event = learner.get("/events")["events"][-1]
    assert (event["kind"], event["input"]) == ("forgot", "user")

    again = learner.request("POST", "/forget", {"where": {"user": PERSON}}, key)
    assert (again.body, again.headers["Idempotency-Replayed"]) == (reply.body, "true")
    repeated = learner.request("POST", "/predict", ask, {"Idempotency-Key": "k"})
    assert repeated.body == first.body.replace(PERSON.encode(), b"(forgotten)")
    learner.patch(params={"keep_history": 0})  # which has the challenger's name
    forget(learner, where={"user": PERSON})
    assert not on_disk(daemon)


def test_no_copy_stays_where_sqlite_has_moved_rows_about(daemon, create):
    """SQLite leaves about one such copy in a thousand rows, so this plants one."""
    learner = create("regression", algorithm="linear")
    learner.learn(visits("regression", 20))
    daemon.stop()
    (page,), = sql(daemon.db, "SELECT rootpage FROM sqlite_schema WHERE name = 'learners'")
    with daemon.db.open("r+b") as file:
        file.seek((page - 1) * 4096 + 2000)
        file.write(PERSON.encode())
    daemon.start()
    forget(learner, where={"user": PERSON})
    learner.learn(others(visits("regression", 20)))
    assert not on_disk(daemon)
    assert sql(daemon.db, "PRAGMA integrity_check") == [("ok",)]


def test_a_reader_holds_the_wiping_up_and_a_start_completes_it(daemon, create):
    learner = create("regression", params=KEPT)
    learner.learn(visits("regression", 50))
    with contextlib.closing(sqlite3.connect(daemon.db, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM journal").fetchall()
        caller = threading.Thread(target=lambda: pytest.raises(
            OSError, Learner(Client(daemon.port), learner.name).post, "/forget",
            {"where": {"user": PERSON}}))
        caller.start()
        wait_until(lambda: learner.get()["step"] < 50)
        daemon.stop(signal.SIGKILL)
        caller.join()
        assert on_disk(daemon)
        daemon.start()
        reader.execute("COMMIT")
    wait_until(lambda: not on_disk(daemon))
    assert learner.get()["step"] == 44


def test_a_database_of_the_release_is_wiped_of_what_it_had_freed(start_daemon, tmp_path):
    old = tmp_path / "coppice.db"
    old.write_bytes((ROOT / "tests" / "fixtures" / "0.1.0" / "learners.sqlite").read_bytes())
    with contextlib.closing(sqlite3.connect(old, isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute("INSERT INTO pending VALUES (NULL, 999, '', 0, ?)", [PERSON * 50000])
        database.execute("DELETE FROM pending WHERE learner = 999")
    daemon = start_daemon(folder=tmp_path)
    learner = Learner(daemon, "new").create({"task": "regression"})
    learner.update({"user": PERSON}, 1)
    forget(learner, where={"user": PERSON})
    assert not on_disk(daemon)
    forget(learner, where={"user": PERSON})
    assert daemon.log.count("rewriting the database") == 1


def test_calls_go_on_meanwhile_and_none_is_lost(daemon, create):
    learner, twin = (create("regression", algorithm="linear", params=KEPT) for _ in range(2))
    examples = visits("regression", 4000)
    learner.learn(examples)
    replies = []
    callers = [threading.Thread(target=lambda body=body: replies.append(
        Learner(Client(daemon.port), learner.name).post("/forget", body)))
        for body in ({"where": {"user": PERSON}}, {"where": {"user": "v3"}})]
    for caller in callers:
        caller.start()
    fresh = ({**one, "x": {**one["x"], "user": "w"}}
             for one in itertools.cycle(rows("regression", 50)))
    while any(caller.is_alive() for caller in callers):
        examples.append(next(fresh))
        learner.post("/update", examples[-1])
        learner.predict({"a": 1})
    assert [reply["exact"] for reply in replies] == [True, True]
    twin.learn([one for one in others(examples) if one["x"]["user"] != "v3"])
    assert state(learner) == state(twin)


def test_history_that_starts_late_is_exact_only_for_those_who_came_after(daemon, create):
    learner, twin = (create("regression") for _ in range(2))
    old, new = others(visits("regression", 100)), visits("regression", 100, 1)
    for each in (learner, twin):
        each.learn(old)
        each.patch(params=KEPT)
    learner.learn(new)
    twin.learn(others(new))
    before = learner.snapshot()
    refused(learner.request("POST", "/forget", {"steps": [len(old), 150]}), 422, "beyond_history",
            f"back to step {len(old) + 1}", "restore", "keep_history")
    assert learner.snapshot() == before
    assert forget(learner, where={"user": PERSON})["exact"]
    assert state(learner) == state(twin)
    early = forget(learner, where={"user": old[0]["x"]["user"]})
    assert not early["exact"] and early["step"] < twin.get()["step"]


def test_steps_can_be_undone_and_a_copy_starts_a_history_of_its_own(daemon, create):
    learner = create("regression", params=KEPT)
    learner.learn(rows("regression", 60))
    before = state(learner)
    undo = forget(learner, steps=[11, 20])["undo"]
    learner.post(f"/checkpoints/{undo}/restore")
    assert state(learner) == before
    imported = Learner(daemon, "imported")
    imported.request("PUT", "/snapshot", learner.snapshot())
    for each in (learner, imported, Learner(daemon, "c").create({"from": {"learner": "l0"}})):
        before = state(each)
        each.learn(rows("regression", 5))
        refused(each.request("POST", "/forget", {"steps": [60, 61]}), 422, "beyond_history", "61")
        forget(each, steps=[61, 65])
        assert state(each) == before


def test_history_moves_on_and_scheduled_checkpoints_are_kept_in_number(daemon, create):
    params = {"keep_history": 0.4, "checkpoint_every": 0.1, "checkpoint_keep": 2}
    learner = create("regression", algorithm="linear", params=params)
    for step in (10, 20, 30):
        learner.learn(rows("regression", 10))
        wait_until(lambda: step in [one["step"] for one in checkpoints(learner, "scheduled")])
    daemon.restart(signal.SIGTERM)
    wait_until(lambda: sql(daemon.db, "SELECT step FROM checkpoints WHERE kind = 'history'")
               == [(30,)] and sql(daemon.db, "SELECT * FROM kept_journal") == [])
    older, newer = checkpoints(learner, "scheduled")
    assert (older["step"], newer["step"]) == (20, 30)
    refused(learner.request("POST", "/forget", {"steps": [30, 30]}), 422, "beyond_history")
    refused(learner.request("DELETE", f"/checkpoints/{checkpoints(learner, 'history')[0]['id']}"),
            409, "checkpoint_in_use", "keep_history")
    assert learner.post(f"/checkpoints/{older['id']}/restore")["step"] == 20


def test_an_ignored_input_is_never_stored(daemon, create):
    inputs = [{"name": "user", "type": "ignore"}]
    learner, twin = (create("regression", inputs=inputs, params=KEPT) for _ in range(2))
    examples = visits("regression", 30)
    learner.learn(examples)
    twin.learn([{**one, "x": {**one["x"], "user": None}} for one in examples])
    assert state(learner) == state(twin)
    x = {"a": 1, "user": {"name": PERSON}}
    assert learner.predict(x, id="one") == learner.predict(x, id="one")
    learner.predict(x, id="two")
    learner.update(x, 1, id="two")
    create("control", actions=[0, 1], inputs=inputs).act(x=x)
    assert not on_disk(daemon)
    reply = forget(learner, where={"user": PERSON})
    assert not reply["exact"] and "ignore" in reply["warnings"][0]


def test_bad_requests_name_the_mend_and_change_nothing(create):
    learner, plain = create("regression", params=KEPT), create("regression")
    for each in (learner, plain):
        each.learn([{"x": {"user": "ola", "friend": "kari"}, "y": 1}] * 10)
    before = learner.snapshot()
    for body, status, code, named in [
            ({}, 422, "missing_field", "either steps"),
            ({"steps": [1, 2], "where": {"user": "ola"}}, 422, "invalid_field", "either steps"),
            ({"step": [1, 2]}, 422, "unknown_field", "steps"),
            *[({"steps": steps}, 422, "invalid_steps", "[4001, 5000]")
              for steps in ([0, 2], [3, 2], [1], [1, 2.5], "all", [1, "2"])],
            ({"steps": [5, 11]}, 422, "invalid_steps", "at step 10"),
            *[({"where": where}, 422, "invalid_field", "one input")
              for where in ({}, "ola", {"user": "ola", "friend": "kari"})],
            *[({"where": {"user": value}}, 422, "invalid_field", "value")
              for value in (None, "", {"id": 1}, [], [[1]], list(range(101)))],
            ({"where": {"user": 2 ** 53 + 1}}, 422, "invalid_field", "quote"),
            ({"where": {"usr": "ola"}}, 404, "unknown_input", "usr")]:
        refused(learner.request("POST", "/forget", body), status, code, named)
    refused(plain.request("POST", "/forget", {"steps": [1, 2]}), 422, "beyond_history",
            "keep_history")
    assert learner.snapshot() == before
    assert "another input" in forget(learner, where={"user": "kari"})["warnings"][0]


def test_the_command_line(daemon, create):
    learner, coppice = create("regression", params=KEPT), CommandLine(daemon.url)
    learner.learn(visits("regression", 30))
    assert "Would forget 3 examples" in coppice("forget", "l0", "--where", f"user={PERSON}",
                                                "--dry-run").stdout
    assert "restore l0" in coppice("forget", "l0", "--from", "1", "--to", "2").stderr
    coppice("forget", "l0", "--where", f"user={PERSON}", "--where", "user=nobody")
    assert learner.get()["step"] == 25
    for wrong in ([], ["--from", "1"], ["--from", "1", "--to", "2", "--where", "a=1"],
                  ["--where", "a=1", "--where", "b=2"]):
        coppice("forget", "l0", *wrong, status=2)


@pytest.mark.parametrize("where", ["patch", "challenger", "deleted challenger", "before history"])
def test_a_level_that_was_declared_later_stays_with_a_warning(create, where):
    declared = {"inputs": [{"name": "user", "type": "category", "levels": [PERSON]}]}
    learner = create("regression", algorithm="linear",
                     params=KEPT if where in ("patch", "deleted challenger") else {})
    if "challenger" in where:
        learner.learn(visits("regression", 20))
        assert learner.request("PUT", "/challengers/c", declared).status == 201
    else:
        learner.patch(**declared)
        learner.patch(params=KEPT)
        learner.learn(visits("regression", 20))
    if where == "deleted challenger":
        learner.request("DELETE", "/challengers/c")
    for dry_run in True, False:
        warnings = forget(learner, where={"user": PERSON}, dry_run=dry_run).get("warnings", [""])
        assert "definition" in warnings[-1]
