"""The coppice command's subcommands, options and exit statuses."""

import json
import re
import signal
import subprocess

import pytest

from command_line import CommandLine, wait_until
from harness import ROOT

SMALL = ["--algorithm", "generate_and_test", "-p", "features=4", "-p", "trace_every=1"]


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


@pytest.fixture
def trained(daemon, coppice):
    coppice("create", "a", "--task", "classification", *SMALL)
    daemon.batch("/v1/learners/a/update",
                 [{"x": {"n": i % 7, "c": "uv"[i % 2]}, "y": "pq"[i % 2]} for i in range(250)])
    return "/v1/learners/a"


def test_help_and_the_manuals_cover_every_command_and_option(coppice):
    page = re.sub(r"\\f[BIR]", "", (ROOT / "client/man/coppice.1").read_text()).replace("\\-", "-")
    commands = re.findall(r"^  ([a-z][a-z-]+) ", coppice("--help").stdout, re.MULTILINE)
    assert {"learn", "move", "drop-checkpoint"} <= set(commands)
    for command in commands:
        assert f"`{command}" in (ROOT / "docs/cli.md").read_text()
        assert command in page
        for option in re.findall(r"--[a-z-]+", coppice(command, "--help").stdout):
            assert re.search(option + r"\b", page), option


@pytest.mark.parametrize("words, message", [
    ([], "Usage"),
    (["lern"], "did you mean learn?"),
    (["learn", "a", "--targt", "y"], "did you mean --target?"),
    (["learn"], "too few arguments"),
    (["show", "a", "b"], "too many arguments"),
    (["show", "a/b"], "a learner's name"),
    (["list", "--limit", "0"], "from 1 up"),
    (["list", "--limit"], "needs a value"),
    (["list", "--json=yes"], "takes no value"),
    (["list", "--lim", "1"], "unknown option --lim;"),
    (["list", "--t"], "unknown option --t;"),
    (["list", "--vers"], "unknown option --vers;"),
    (["list", "-qh"], "--quiet takes no value"),
    (["list", "-ty"], "unknown option -ty;"),
    (["--limit", "1", "list"], "unknown option --limit;"),
    (["show", "--", "a", "--json"], "too many arguments"),
    (["list", "--url", "two words"], "URL is not valid"),
    (["create", "a", "--task", "regress"], "classification|regression|control"),
    (["create", "a", "--task", "regression", "-p", "features"], "NAME=VALUE"),
    (["create", "a", "--seed", "1", "--seed", "2"], "twice"),
    (["restore", "a", "last"], "not a checkpoint's id"),
    (["predict", "a", "--quantiles", "10,90"], "between 0 and 1"),
    (["move", "a"], "--to URL"),
])
def test_wrong_usage_is_named(coppice, words, message):
    assert message in coppice.error(2, *words)


def test_refusal_and_absence_have_their_own_statuses(daemon, coppice):
    assert "nobody" in coppice.error(1, "show", "nobody")
    assert "features" in coppice.error(1, "create", "a", "--task", "regression", *SMALL[:2],
                                       "-p", "feature=4")
    daemon.stop()
    assert daemon.url in coppice.error(4, "health", "--retries", "0")


def test_options_make_the_definition(daemon, coppice, tmp_path):
    coppice("create", "a", "--task", "classification", *SMALL, "--seed", "7", "--classes", "1,no",
            "--type", "zip=category")
    coppice("set", "a", "-p", "metrics_window=50", "-p", "default_y=no", "--type", "zip=ignore")
    made = daemon.call("GET", "/v1/learners/a")
    assert (made["seed"], made["classes"], made["inputs"][0]["type"]) == (7, [1, "no"], "ignore")
    wanted = {"features": 4, "metrics_window": 50, "default_y": "no"}
    assert wanted.items() <= made["params"].items()
    (tmp_path / "b.json").write_text('{"task": "regression", "seed": 3}')
    assert coppice.json("create", "b", "--definition", tmp_path / "b.json")["seed"] == 3
    assert "frozen" in coppice("freeze", "b").stdout
    assert "frozen" in coppice.error(1, "update", "b", "-y", "1", "--retries", "0")
    coppice("thaw", "b")
    assert coppice.json("update", "b", "-x", "n=1", "-y", "1", "-y", "-2")["step"] == 1
    coppice("delete", "b")
    assert daemon.request("GET", "/v1/learners/b").status == 404


def test_reading_commands_give_what_the_routes_give(daemon, coppice, trained):
    feature = daemon.call("GET", trained + "/features")["features"][0]["id"]
    coppice("checkpoint", "a", "--label", "first")
    for words, path, shown in [
        (["show", "a"], trained, r"params\.features +4\n"),
        (["metrics", "a"], trained + "/metrics", r"class +count +precision +recall"),
        (["history", "a"], trained + "/metrics/history?limit=1000", r"step +time +count"),
        (["features", "a"], trained + "/features", r"id +network +slot +utility"),
        (["features", "a", feature], f"{trained}/features/{feature}", r"utility"),
        (["traces", "a"], trained + "/traces?limit=1000", r"\n *250 +\d+ "),
        (["traces", "a", "--from", 5, "--to", 9, "--limit", 2],
         trained + "/traces?from=5&to=9&limit=2", r"\n +6 "),
        (["inputs", "a"], trained + "/inputs", r"name +importance"),
        (["checkpoints", "a"], trained + "/checkpoints", r"first +250 +\d{4}-\d\d-\d\d "),
        (["list"], "/v1/learners", r"\na +classification +generate_and_test +250"),
        (["algorithms"], "/v1/algorithms", r"generate_and_test\n"),
        (["openapi"], "/openapi.json", r"openapi"),
    ]:
        assert coppice.json(*words) == daemon.call("GET", path), words
        assert re.search(shown, coppice(*words).stdout), words
    assert "\ntester\n" in coppice("algorithms", "generate_and_test").stdout
    assert "ok" in coppice("health").stdout
    assert "# TYPE" in coppice("prometheus").stdout


def test_list_follows_the_pages(daemon, coppice):
    names = [f"n{i:03}" for i in range(120)]
    for name in names:
        daemon.call("PUT", f"/v1/learners/{name}", {"task": "regression"})
    assert [one["name"] for one in coppice.json("list")["learners"]] == names
    assert len(coppice.json("list", "--limit", 110)["learners"]) == 110


def test_one_example_late_labels_and_keys(daemon, coppice, trained):
    assert coppice.json("predict", "a", "-x", "n=3", "-x", "c=v", "--explain") == daemon.call(
        "POST", trained + "/predict", {"x": {"n": 3, "c": "v"}, "explain": True})
    coppice("predict", "a", "-x", "c=u", "--id", "late")
    for _ in range(2):
        assert coppice.json("update", "a", "--id", "late", "-y", "p", "--key", "k")["step"] == 251


def test_an_episode(coppice):
    coppice("create", "c", "--task", "control", "--actions", "left,right,3")
    assert coppice.json("act", "c", "--episode", "e", "-x", "n=1", "--available", 3)["action"] == 3
    end = coppice.json("act", "c", "--episode", "e", "--reward", "-1.5", "--terminated")
    assert end["return"] == -1.5
    assert "mean_return" in coppice("metrics", "c").stdout


def test_checkpoints_and_snapshots(coppice, trained, tmp_path):
    kept = coppice.json("checkpoint", "a")["id"]
    coppice("update", "a", "-y", "p")
    assert coppice.json("create", "then", "--clone", "a", "--checkpoint", kept)["step"] == 250
    coppice("export", "a", tmp_path / "snapshot")
    assert coppice.json("restore", "a", kept)["step"] == 250
    coppice("drop-checkpoint", "a", kept)
    coppice.error(1, "restore", "a", kept)
    coppice.error(1, "export", "nobody", tmp_path / "snapshot")
    assert coppice.json("import", "b", tmp_path / "snapshot")["step"] == 251
    assert "No such file" in coppice.error(1, "export", "a", tmp_path / "absent" / "snapshot")
    with coppice.start("export", "a") as source:
        with coppice.start("import", "c", "--json", stdin=source.stdout) as sink:
            assert json.load(sink.stdout)["step"] == 250


def test_a_restore_warns_of_undone_calls_or_drops_their_keys(coppice, trained):
    kept = coppice.json("checkpoint", "a")["id"]
    for flags, step in ([], 250), (["--drop-keys"], 251):
        update = ["update", "a", "-x", "c=u", "-y", "p", "--key", f"k{step}"]
        coppice(*update)
        coppice("restore", "a", kept, *flags)
        assert ("Warning: " in coppice(*update).stderr) == (step == 250)
        assert coppice.json("show", "a")["step"] == step


def test_a_revision_is_chosen_and_shown(coppice):
    assert "adaptive revision 1," in coppice("create", "a", "--task", "regression", "--revision",
                                             1).stdout
    assert "revision 1" in coppice("learn", "b", "-t", "y", "--revision", 1,
                                   text="n,y\n1,0.5\n").stderr
    assert [one["revision"] for one in coppice.json("list")["learners"]] == [1, 1]
    assert "revisions: 1" in coppice("algorithms").stdout
    assert "revision" in coppice.error(1, "create", "c", "--task", "regression", "--revision", 99)


def test_labels_cannot_drive_the_terminal(coppice):
    coppice("create", "a", "--task", "classification")
    coppice("update", "a", "-x", "\x1b[31mn=1", "-y", "\x1b[2J\u009bred")
    for command in "show", "metrics", "inputs":
        shown = coppice(command, "a").stdout
        assert "\\x1b" in shown and not re.search("[\x1b\u009b]", shown)


def test_a_full_output_is_a_failure(coppice):
    with open("/dev/full", "w") as full, coppice.start("algorithms", stdout=full) as process:
        assert "cannot write" in process.stderr.read()
    assert process.returncode == 1


def test_tokens_and_tls(start_daemon, tmp_path):
    cert, key, token = tmp_path / "cert", tmp_path / "key", tmp_path / "token"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-keyout", key, "-out", cert, "-subj",
                    "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
                   check=True, capture_output=True)
    token.write_bytes(b"\xef\xbb\xbfopen-sesame\r\n")
    daemon = start_daemon("--tls-cert", cert, "--tls-key", key, "--token-file", token)
    coppice = CommandLine(f"https://127.0.0.1:{daemon.port}")
    assert "--ca-file" in coppice.error(4, "list", "--token-file", token)
    assert "COPPICE_TOKEN" in coppice.error(1, "list", "--ca-file", cert)
    coppice("list", "--ca-file", cert, "--token-file", token)
    coppice.error(4, "list", "--ca-file", cert, "--url", f"https://localhost:{daemon.port}")
    coppice.env.update(COPPICE_TOKEN="open-sesame", COPPICE_CA_FILE=str(cert))
    coppice("list")


def test_the_demo_is_learnable_and_resumes(coppice):
    coppice("demo", "--steps", 1000, "--rate", 0)
    scores = coppice.json("demo", "--steps", 1000, "--rate", 0)
    assert [one["step"] for one in scores.values()] == [2000] * 3
    for one in scores.values():
        ours, prior = one["recent"], one["baselines"]["prior"]["recent"]
        assert ours["mae"] < prior["mae"] if "mae" in ours else ours["accuracy"] > prior["accuracy"]


def test_the_demo_ends_quietly_with_its_daemon(daemon, coppice):
    with coppice.start("demo", "--rate", 50) as demo:
        wait_until(lambda: daemon.request("GET", "/v1/learners/demo-switches").json.get("step"))
        daemon.stop()
        demo.send_signal(signal.SIGINT)
        assert "coppice:" not in demo.communicate(timeout=30)[1]
    assert demo.returncode == 0
