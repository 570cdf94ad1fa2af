"""coppice learn and coppice predict. tests/client/test_reader.c has the ways of saving a file."""

import csv
import io
import json
import os
import pty
import signal

import pytest

from command_line import CommandLine, wait_until

SMALL = ["--algorithm", "generate_and_test", "-p", "features=4"]
ROWS = [{"town": ["Tromsø", "Oslo, east", "Bergen"][i % 3], "size": i * 37 % 101 / 4,
         "price": i * 37 % 101 * 2.5 + i % 3 * 40} for i in range(120)]


def table(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "rows.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
    return write


def step_of(daemon, name):
    return daemon.request("GET", f"/v1/learners/{name}").json.get("step")


def test_every_form_of_a_file_teaches_what_the_api_does(daemon, coppice, save):
    examples = [{"x": {"town": row["town"], "size": row["size"]}, "y": row["price"]}
                for row in ROWS]
    daemon.call("PUT", "/v1/learners/api", {"task": "regression"})
    daemon.batch("/v1/learners/api/update", examples)
    wanted = daemon.call("GET", "/v1/learners/api/metrics")
    local = "Prices\r\n\r\n" + table(ROWS, delimiter=";", lineterminator="\r\n").replace(".", ",")
    forms = [table(ROWS), local.encode("cp1252"), table(ROWS, delimiter="\t").encode("utf-16"),
             table(ROWS, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
             "\n".join(map(json.dumps, ROWS))]
    for number, form in enumerate(forms):
        result = coppice.json("learn", f"f{number}", save(form), "--target", "Price")
        assert (result["learned"], result["metrics"]) == (120, wanted), number
    piped = coppice.json("learn", "piped", "-t", "price", "--batch", 7, text=table(ROWS))
    whole = coppice.json("learn", "whole", text="\n".join(map(json.dumps, examples)))
    bare = coppice.json("learn", "bare", "-t", "price", "--columns", "town,size,price",
                        text=table(ROWS).split("\n", 1)[1])
    assert piped["metrics"] == whole["metrics"] == bare["metrics"] == wanted


def test_learn_says_what_it_inferred_skipped_and_scored(daemon, coppice, save):
    run = coppice("learn", "a", save(table(ROWS) + "Oslo,3,\nOslo,4,NA\n"), "--target", "price")
    assert "Inferred regression" in run.stderr and "Created a" in run.stderr
    assert "Learned 120 rows; skipped 2 without a target" in run.stdout
    assert f"{daemon.call('GET', '/v1/learners/a/metrics')['all']['mae']:.4g}" in run.stdout
    again = coppice("learn", "a", save(table(ROWS).replace("size", "SIZE")), "--target", "price")
    assert again.stderr == "" and "at step 240" in again.stdout
    assert len(daemon.call("GET", "/v1/learners/a")["inputs"]) == 2
    assert "regression" in coppice.error(1, "learn", "a", save(table(ROWS)), "-t", "price",
                                         "--task", "classification")


@pytest.mark.parametrize("targets, task", [
    (["yes", "no"], "classification"),
    ([0, 1], "classification"),
    (["1.0", "2.0", "3.0"] * 5, "classification"),
    (["TRUE", "false"], "classification"),
    ([1, 2, "more"], "classification"),
    ([0] * 3000 + [0.5], "regression"),
    (list(range(11)), "regression"),
    ([100, 250, 900], "regression"),
    ([1, 2, 3], None),
    ([0] * 20, None),
    ([f"{i} kg" for i in range(20)], None),
])
def test_the_task_is_inferred_or_asked_for(coppice, save, targets, task):
    words = ["learn", "a", save(table([{"n": 1, "y": y} for y in targets])), "-t", "y", *SMALL]
    if task:
        assert coppice.json(*words)["task"] == task
    else:
        assert "--task" in coppice.error(2, *words)


@pytest.mark.parametrize("tail, message", [
    ("Oslo,1\n", "line 122: the row has 2 cells"),
    ("Oslo,1,cheap\n", 'line 122: the target "cheap" is not a number'),
    ('Oslo,"1,5",2\n', "line 122: \"1,5\" in column \"size\" has a decimal comma"),
    ("Total,1,2\n", "line 122: this looks like a row of totals"),
])
def test_a_bad_row_changes_nothing_or_is_skipped(daemon, coppice, save, tail, message):
    words = ["learn", "a", save(table(ROWS) + tail), "-t", "price", "--batch", 10, *SMALL]
    assert message in coppice.error(3, *words)
    assert step_of(daemon, "a") is None
    result = coppice.json(*words, "--skip-bad")
    assert (result["learned"], result["bad"]) == (120, 1)


@pytest.mark.parametrize("cells, note", [
    (["Bodø", "Bergen", "BODØ"], 'line 4: "BODØ" and "Bodø" in column "n" look alike'),
    (["1", "2", "3", "ca. 4"], 'line 5: column "n" holds numbers, but "ca. 4" is not one'),
    (["1/2/2024", "2/2/2024"], 'line 2: column "n" is read as text'),
    (["2024-01-31"] * 4 + ["soon"], 'line 6: column "n" holds dates, but "soon" is not one'),
    (['="12.5"', '="7"'], 'line 2: column "n" is read as text'),
    (["1,5", "2"], "line 2: numbers are read with a decimal comma"),
])
def test_what_may_be_a_slip_is_noted(coppice, cells, note):
    text = table([{"n": cell, "y": "a"} for cell in cells])
    assert note in coppice("learn", "a", "-t", "y", *SMALL, text=text).stderr


@pytest.mark.parametrize("targets, flags, note", [
    (["low"] * 20 + ["high"] * 20 + ["middle"] * 20, [], "sorted by their target"),
    ([100 - i / 2 for i in range(60)], [], "sorted by their target"),
    ([0 if i % 4 else 10.5 * i for i in range(60)], ["--revision", 1], "Most targets are 0"),
    ([0 if i % 4 else 10.5 * i for i in range(60)], [], None),
    (["low"] * 20 + ["high"] * 20 + ["low"] * 20, [], None),
    ([i % 7 + 0.5 for i in range(60)], [], None),
])
def test_scores_that_would_mislead_get_a_remark(coppice, save, targets, flags, note):
    file = save(table([{"n": i, "y": y} for i, y in enumerate(targets)]))
    said = coppice("learn", "a", file, "-t", "y", *flags).stderr
    assert [each for each in ("sorted by their target", "Most targets are 0") if each in said] == (
        [note] if note else [])


def test_another_target_cannot_spoil_a_learner(daemon, coppice, save):
    file = save(table([{"area": i, "price": i % 7 + 0.5} for i in range(40)]))
    coppice("learn", "a", file, "-t", "price", *SMALL)
    assert '"area" is an input of a' in coppice.error(1, "learn", "a", file, "-t", "AREA")
    assert step_of(daemon, "a") == 40


def test_faults_of_the_whole_file(coppice, save, tmp_path):
    path = save(table(ROWS))
    assert 'did you mean "price"' in coppice.error(3, "learn", "a", path, "-t", "prise")
    assert "town, size, price" in coppice.error(2, "learn", "a", path)
    assert "No such file" in coppice.error(3, "learn", "a", tmp_path / "absent", "-t", "y")
    assert "directory" in coppice.error(3, "learn", "a", tmp_path, "-t", "y")
    assert "no row" in coppice.error(3, "learn", "a", save("n,y\n"), "-t", "y")
    assert coppice.json("list")["learners"] == []


def test_a_row_that_the_daemon_refuses_is_named_and_the_run_resumes(daemon, coppice, save):
    coppice("create", "a", "--task", "regression", "--type", "size=number")
    path = save(table(ROWS[:25] + [{**ROWS[0], "size": "big"}] + ROWS[25:]))
    words = ["learn", "a", path, "-t", "price", "--batch", 10, "--quiet"]
    error = coppice.error(3, *words)
    assert 'line 27: input "size"' in error and "--from-line 22" in error
    result = coppice.json(*words, "--from-line", 22, "--skip-bad")
    assert (result["learned"], result["bad"], step_of(daemon, "a")) == (100, 1, 120)


def test_columns_play_their_parts(daemon, coppice):
    rows = [{"zip": f"{i % 4 * 30000:05}", "note": "n", "w": 0 if i else 1, "low": i, "high": 2 * i}
            for i in range(8)]
    coppice("learn", "a", "-t", "low", "-t", "high", "--ignore", "Note", "--weight-column", "w",
            text=table(rows))
    learner = daemon.call("GET", "/v1/learners/a")
    assert (learner["inputs"], learner["step"]) == ([{"name": "zip", "type": "category"}], 1)
    header = coppice("predict", "a", "--explain", text=table(rows)).stdout.split("\n")[0]
    assert {"prediction_low", "base_high", "contribution_zip_low"} <= set(header.split(","))


def test_predictions_are_the_daemons_and_explanations_add_up(daemon, coppice, save):
    coppice("learn", "a", save(table(ROWS)), "-t", "price")
    wanted = daemon.batch("/v1/learners/a/predict", [{"x": row} for row in ROWS])
    run = coppice("predict", "a", save(table(ROWS).replace("size", "Size")), "--keep", "TOWN",
                  "--batch", 50, "--explain")
    assert run.stderr.count("ignored: price") == 1
    for got, row, reply in zip(read_table(run.stdout), ROWS, wanted, strict=True):
        assert (got.pop("town"), float(got.pop("prediction"))) == (row["town"], reply["prediction"])
        assert sum(float(part or 0) for part in got.values()) == pytest.approx(
            reply["prediction"], rel=1e-4, abs=1e-3)
    lines = coppice("predict", "a", "--json", text=table(ROWS)).stdout.splitlines()
    assert list(map(json.loads, lines)) == wanted
    assert "no column is an input" in coppice.error(3, "predict", "a", text="p,q\n1,2\n")
    assert coppice("predict", "a", text="town,size\n").stdout == "prediction\n"


def test_no_text_from_the_data_becomes_a_formula(coppice):
    texts = ["=1+1", "+a", "-b", "@c", "a;=1+1", 'say "hi"', "-2.5", "plain"]
    safe = ["'=1+1", "'+a", "'-b", "'@c", "a;'=1+1", 'say "hi"', "-2.5", "plain"]
    rows = [{"=key": text, "y": "=SUM(1,2)"} for text in texts]
    coppice("learn", "a", "-t", "y", text=table(rows))
    got = read_table(coppice("predict", "a", "--keep", "=key", text=table(rows)).stdout)
    assert [row["'=key"] for row in got] == safe
    assert {row["prediction"] for row in got} == {"'=SUM(1,2)"}
    assert list(got[0])[2:] == ["probability_=SUM(1,2)"]


def test_labels_may_come_in_a_later_file(daemon, coppice):
    coppice("create", "a", "--task", "classification")
    asked = coppice("predict", "a", "--id-column", "order", text="order,n\n007,1\n1.50,2\n")
    assert asked.stdout == "order,prediction\n007,\n1.50,\n"
    coppice("learn", "a", "--id-column", "order", "-t", "y", text="order,y\n1.50,yes\n007,no\n")
    assert daemon.call("GET", "/v1/learners/a/inputs")["inputs"][0]["mean"] == 1.5


def test_a_live_stream_is_learned_as_it_comes_and_outlasts_a_restart(daemon, coppice):
    with coppice.start("learn", "a", "-t", "y", "--json") as process:
        for step, text in enumerate(["n,y\n1,up\n", "2,down\n", "3,up\n4,do"], 1):
            if step == 3:
                daemon.stop(signal.SIGKILL)
            process.stdin.write(text)
            process.stdin.flush()
            if step == 3:
                daemon.start()
            wait_until(lambda: step_of(daemon, "a") == step)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        assert json.load(process.stdout)["learned"] == step_of(daemon, "a") == 3


def test_a_pipe_longer_than_its_sample_stops_at_a_late_fault(daemon, coppice):
    text = "pad,y\n" + f"{'p' * 10000},0\n{'p' * 10000},1\n" * 250 + "p,0.5\np,1\n"
    error = coppice.error(3, "learn", "a", "-t", "y", "--ignore", "pad", *SMALL, text=text)
    assert "line 502: the target 0.5 is a fraction" in error
    assert step_of(daemon, "a") == 500


def test_progress_is_drawn_only_on_a_terminal(coppice, save):
    words = ["learn", "a", save(table(ROWS)), "-t", "price"]
    assert "\r" not in coppice(*words).stderr
    ours, theirs = pty.openpty()
    with coppice.start(*words, stderr=theirs) as process:
        process.communicate()
    assert b"0%  0 rows" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
