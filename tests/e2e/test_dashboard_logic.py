"""The dashboard's reading of typed values, its figures and its ranges, under Node.js."""

import json
import subprocess

import pytest

from harness import ROOT


def evaluate(module, function, calls):
    """Gives the function's result for each list of arguments."""
    script = """const [source, name, calls] = JSON.parse(require("fs").readFileSync(0));
        import(`data:text/javascript,${encodeURIComponent(source)}`).then((module) =>
          console.log(JSON.stringify(calls.map((one) => module[name](...one)))));"""
    source = (ROOT / "daemon" / "web" / module).read_text()
    return json.loads(subprocess.check_output(
        ["node", "-e", script], input=json.dumps([source, function, calls]).encode()))


def described(read_as, **counts):
    return {"name": "x", "type": "auto", "read_as": read_as, "count": 9, "numbers": 0, "times": 0,
            "levels": {}, "hashed": 0, **counts}


NUMBERS = {".5": "0.5", "8.5 ": "8.5", "1,425": "1425", "−120": "-120", "+5.": "5", "007": "7",
           "1 234 567.5": "1234567.5", "-.5E-3": "-0.5E-3", "１２": "12", "True": "true", "0": "0",
           "12345678901234567891": "12345678901234567891"}
NOT_NUMBERS = ["1,5", "0,425", "1,42,5", "1.425,5", "1,234 567", "$5", "7%", "1e999", "0x10", "NaN",
               ".", "-", "e5", "10²", "9" * 64, "constructor", '"']
TIMES = {"2024-05-17 8:30": '"2024-05-17T08:30"', "2024/5/7": '"2024-05-07"',
         "2024-05-17 12:05 am": '"2024-05-17T00:05"',
         "2024-02-29t8:30:01.5 UTC": '"2024-02-29T08:30:01.5Z"'}
NOT_TIMES = ["05/01/2024", "2023-02-29", "2024-13-01", "2024-05-17 25:00", "2024-05-17 13:00 PM",
             "2024-05-17 noon", "12"]


@pytest.mark.parametrize("described_input, read, marked", [
    (described(["number"], numbers=9), NUMBERS, NOT_NUMBERS),
    (described(["time"], times=9), TIMES, NOT_TIMES),
    (described(["category"], levels={"Oslo": 5, "007": 4, "declared": 0}),
     {" Oslo": '"Oslo"', "007": '"007"', "": '""'}, ["oslo", "7", "declared", "__proto__"]),
])
def test_a_value_is_read_or_marked(described_input, read, marked):
    results = evaluate("values.js", "readValue",
                       [[described_input, text] for text in [*read, *marked]])
    for text, result in zip([*read, *marked], results, strict=True):
        assert ("problem" in result) == (text in marked), text
        assert result["json"] == read.get(text, json.dumps(text, ensure_ascii=False))


def test_a_figure_has_no_false_digits():
    assert evaluate("format.js", "precise", [[1289275], [-999999999.4], [12345.678], [0.5]]) == [
        "1,289,275", "−999,999,999", "12,345.7", "0.5"]


def test_a_range_stays_within_the_life():
    moves = [{"scale": 0.5}, {"scale": 0}, {"shift": -9}, {"shift": 9}, {"scale": 5}]
    assert evaluate("span.js", "moved", [[{"from": 20, "to": 40}, 100, how] for how in moves]) == [
        {"from": 25, "to": 35}, {"from": 30, "to": 31}, {"from": 0, "to": 20},
        {"from": 80, "to": 100}, "whole"]
