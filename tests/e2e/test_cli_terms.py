"""Text, tags, experts and amounts from the command line."""

import csv
import io
import random
import re
import subprocess

import pytest

from command_line import CommandLine

DRAW = random.Random(2)
FILLER = "we you the a at to see now then home later today call me it is".split()


def message(*words):
    return " ".join(DRAW.sample([*words, *DRAW.sample(FILLER, 6)], 6 + len(words)))


def table(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def rows_of(run):
    return list(csv.DictReader(io.StringIO(run.stdout)))


MESSAGES = table(["message", "target"], [
    (message("prize"), "spam") if DRAW.random() < 0.3 else (message("dinner"), "ham")
    for _ in range(200)])


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


@pytest.mark.parametrize("flags", [[], ["--algorithm", "linear", "--type", "message=text"]])
def test_the_report_shows_the_words_of_each_class(coppice, tmp_path, flags):
    (tmp_path / "My sms.csv").write_text(MESSAGES)
    report = coppice("learn", tmp_path / "My sms.csv", "--target", "target", *flags).stdout
    assert "scores of My-sms, at step 200" in report
    assert re.search(r"\nmessage +[\d.]+ +text\n", report)
    assert re.search(r"\nspam +prize\b", report) and re.search(r"\nham .*\bdinner\b", report)


def test_the_report_shows_signs_but_no_punctuation(coppice):
    report = coppice("learn", "a", "-t", "target", "--algorithm", "linear",
                     text=MESSAGES.replace("prize", "£").replace("dinner", "‘")).stdout
    assert re.search(r"\nspam +£", report) and "‘" not in report


def test_a_lone_file_names_only_a_new_learner(coppice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("n,y\n1,up\n2,down\n")
    with coppice.start("learn", "a.csv", "-t", "y", stdin=subprocess.DEVNULL) as alone:
        assert "scores of a, at step 2" in alone.communicate()[0]
    assert "coppice learn NAME ./a.csv" in coppice.error(1, "learn", "./a.csv", "-t", "y")
    piped = coppice("learn", "a.csv", "-t", "y", text="n,y\n1,up\n")
    assert "scores of a.csv, at step 1" in piped.stdout and "./a.csv" in piped.stderr


def test_inputs_terms_and_experts_are_the_daemons(daemon, coppice):
    coppice("learn", "a", "-t", "target", text=MESSAGES.replace("message", "a/b ?", 1))
    one = "/inputs/a%2Fb%20%3F"
    for words, path, shown in [
        (["inputs", "a"], "/inputs", r"read_as.*\na/b \? .* text "),
        (["inputs", "a", "a/b ?"], one, r"\nprize +word +[\d.]+ +spam +\d+\n"),
        (["inputs", "a", "a/b ?", "--class", "ham", "--limit", 9], one + "?class=ham&limit=9",
         r"\nprize +word +-[\d.]+ +ham "),
        (["experts", "a"], "/experts", r"name +awake +weight +share\n"),
        (["traces", "a"], "/traces?limit=1000", r"The experts' shares:\n\nstep +\w+"),
    ]:
        assert coppice.json(*words) == daemon.call("GET", "/v1/learners/a" + path), words
        assert re.search(shown, coppice(*words).stdout), words
    assert "coppice inputs a" in coppice.error(1, "inputs", "a", "b")
    assert "junk" in coppice.error(1, "inputs", "a", "a/b ?", "--class", "junk")
    assert "needs an input" in coppice.error(2, "inputs", "a", "--class", "ham")


def test_explanations_name_words(coppice):
    coppice("learn", "a", "-t", "target", "--algorithm", "linear", text=MESSAGES)
    shown = coppice("predict", "a", "-x", "message=a prize for you", "--explain").stdout
    assert re.search(r"\nmessage +prize +word +[\d.]+ +spam\n", shown)
    asked = "message\na prize for you\n"
    row, = rows_of(coppice("predict", "a", "--terms", text=asked))
    assert row["prediction"] == "spam" and row["terms"].startswith("prize (+")
    plain = coppice("predict", "a", "--explain", text=asked)
    assert "terms" not in plain.stdout and "--terms" in plain.stderr


def test_a_file_of_messages_alone_needs_no_quotes(daemon, coppice):
    coppice("learn", "a", "-t", "target", "--algorithm", "linear", text=MESSAGES)
    texts = ["a prize, at home", "dinner; then home, later", "645"]
    wanted = daemon.batch("/v1/learners/a/predict", [{"x": {"message": one}} for one in texts])
    for text in ("\n".join(["message", *texts]),
                 "Message\n" + table(["message", "n"], [(one, "") for one in texts])):
        got = rows_of(coppice("predict", "a", "--keep", "message", text=text))
        assert [(row["message"], float(row["probability_spam"])) for row in got] == [
            (one, reply["probabilities"]["spam"]) for one, reply in zip(texts, wanted)]


def test_tags_are_offered_declared_and_shown_as_text(daemon, coppice):
    effects = {"=up()": 9, "\x1b[2J\u202edown": -9, "c": 0, "d": 0, "e": 0}
    sets = [DRAW.sample(sorted(effects), 2) for _ in range(200)]
    text = table(["labels", "y"], [("|".join(tags), 20.5 + sum(map(effects.get, tags)))
                                   for tags in sets])
    assert "--type 'labels=tags'" in coppice("learn", "b", "-t", "y", text=text).stderr
    report = coppice("learn", "a", "-t", "y", "--type", "labels=tags", "--algorithm", "linear",
                     text=text).stdout
    assert re.search(r"\nhigher +=up\(\)", report)
    for shown in report, coppice("inputs", "a", "labels").stdout:
        assert "\\x1b[2J\\u202edown" in shown and not re.search("[\x1b\u202e]", shown)
    row, = rows_of(coppice("predict", "a", "--terms", text="labels\nc|=up()\n"))
    assert row["terms"].startswith("'=up() (+")
    assert float(row["prediction"]) == daemon.call(
        "POST", "/v1/learners/a/predict", {"x": {"labels": ["=up()", "c"]}})["prediction"]


def test_tags_found_in_json_are_read_from_a_later_table(daemon, coppice):
    coppice("learn", "a", "-t", "y", "--algorithm", "linear",
            text='{"labels": ["p", "q"], "y": 1.5}\n{"labels": ["r"], "y": 7.5}\n' * 10)
    assert coppice.json("predict", "a", text="labels\np|q\n") == daemon.call(
        "POST", "/v1/learners/a/predict", {"x": {"labels": ["p", "q"]}})


def test_quantiles_become_columns_and_scores_show_totals(daemon, coppice):
    report = coppice("learn", "a", "-t", "y", text=table(
        ["n", "y"], [(i % 5, i % 5 + DRAW.random()) for i in range(200)])).stdout
    scores = daemon.call("GET", "/v1/learners/a/metrics")["all"]
    for shown in report, coppice("metrics", "a").stdout:
        assert re.search(r"total_ratio +coverage\n.* "
                         f"{scores['total_ratio']:.4g} +{scores['coverage']:.4g}\n", shown)
    low, high = daemon.call("POST", "/v1/learners/a/predict",
                            {"x": {"n": 3}, "quantiles": [0.1, 0.9]})["quantiles"]
    row, = rows_of(coppice("predict", "a", "--quantiles", "0.1,0.9", text="n\n3\n"))
    assert float(row["quantile_0.1"]) == low < high == float(row["quantile_0.9"])
    for words in ["predict", "a"], ["update", "a", "-y", 3]:
        shown = coppice(*words, "-x", "n=3", "--quantiles", "0.1,0.9").stdout
        assert re.search(rf"\nquantile_0.9 +{high:.4g}\n", shown)


def test_the_daemons_warnings_reach_the_user(coppice):
    coppice("learn", "a", "-t", "y", text=table(["n", "y"], [(i, i + 0.5) for i in range(60)]))
    assert 'Warning: input "n"' in coppice("predict", "a", "-x", "n=many").stderr
    for words in ["predict", "a"], ["learn", "a", "-t", "y"]:
        said = coppice(*words, text="n,y\n1,1\nmany,2\n").stderr
        assert 'Warning: standard input, line 3: input "n"' in said
