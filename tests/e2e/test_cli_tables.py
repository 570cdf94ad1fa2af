"""Tables as people publish and export them: each reads as its clean form, or says why not."""

import datetime
import json
import random

import pytest

from command_line import CommandLine

SMALL = ["--algorithm", "generate_and_test", "-p", "features=4"]
DRAW = random.Random(1)
ROWS = [(datetime.date(2024, 1, 2) + datetime.timedelta(3 * i), DRAW.choice(["North", "South"]),
         DRAW.randrange(-200000, 300000) / 100, DRAW.randrange(100),
         DRAW.randrange(1, 900000) / 100) for i in range(40)]
HEADER = "day,region,change,share,sales\n"


def lines(day="%F", change=str, share=lambda percent: percent / 100, sales=str, rows=ROWS):
    return "".join(f'"{a:{day}}",{b},"{change(c)}",{share(d)},"{sales(e)}"\n'
                   for a, b, c, d, e in rows)


def total(label, rows=ROWS):
    return f"{label},,{sum(row[2] for row in rows):.2f},,{sum(row[4] for row in rows):.2f}\n"


def accounting(value):
    return f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})"


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


def inputs_of(daemon):
    return {one["name"]: one for one in daemon.call("GET", "/v1/learners/a/inputs")["inputs"]}


def classes_of(daemon):
    return daemon.call("GET", "/v1/learners/a")["classes"]


def test_a_published_table_teaches_what_the_clean_one_does(coppice):
    bare = lines().replace('"', "").splitlines()
    forms = [
        (HEADER + lines(), ""),
        ("Account,1234,,,\nHolder,Shop,,,\nOpening,12.5,,,\nClosing,9,,,\n" + HEADER + lines(),
         "line 5: taken as the header"),
        (HEADER + ",,EUR,%,EUR\n" + lines(), "line 2: left out, as a row of units"),
        (HEADER + lines() + total("Total"), "line 42: left out, as a row of totals"),
        (HEADER + total("All regions") + lines(), "line 2: left out, as a row of totals"),
        (HEADER + lines(rows=ROWS[:9]) + total("Subtotal", ROWS[:9]) + lines(rows=ROWS[9:])
         + total("Subtotal", ROWS[9:]) + total("Grand total:"), "balances (3 such rows)"),
        (HEADER + lines() + total("Summe") + "\nSource: our books, 2024\n* Provisional\n",
         "line 44: left out from here on"),
        (HEADER + "Opening balance,,,,5\n" + lines() + ",Closing balance,,,9\n", "(2 such rows)"),
        (HEADER + ",Beginning balance as of 1 May,,,5\n" + lines(), "line 2: left out"),
        (HEADER + lines() + "\nLegend:\n..,not known\n\nFootnotes:\n1,Rounded.\n2,See page 2.\n",
         "line 43: left out from here on"),
        (HEADER + lines(change=lambda n: f"{abs(n)} {'Dr' if n < 0 else 'Cr'}"), 'column "change"'),
        (HEADER + lines("%a, %d %B %Y"), ""),
        (HEADER + lines("%-dth %B %Y").replace('"2th', '"2nd'), ""),
        (HEADER + lines("%d%^b%Y"), ""),
        (HEADER + lines("%d/%b/%Y"), ""),
        (HEADER + lines(change=lambda n: f"{'+-'[n < 0]} ${abs(n)}"), 'column "change"'),
        ("\n".join([HEADER + "----+----+----", *bare, "(40 rows)"]).replace(",", " | "), "line 43"),
        (HEADER + lines("%Y年%-m月%-d日"), ""),
        (HEADER + lines() + "Figures are rounded.,,,,\n", "line 42: left out from here on"),
        (HEADER + lines(change=accounting, sales=accounting), 'column "sales" are read so that "$'),
        (HEADER + lines(change=lambda n: f"{abs(n):,.2f}{'-' * (n < 0)}"), 'column "change"'),
        (HEADER + lines(change=lambda n: f"{abs(n)} {'DR' if n < 0 else 'CR'}"), 'column "change"'),
        (HEADER + lines(sales=lambda n: f"{n:_.2f} €".replace("_", " ")), 'column "sales"'),
        (HEADER + lines(share="{}%".format), f'"{ROWS[0][3]}%" is {ROWS[0][3] / 100}'),
        (HEADER + lines("%d/%m/%Y"), '"02/01/2024" is "2024-01-02"'),
        (HEADER + lines("%-m/%-d/%y"), '"1/2/24" is "2024-01-02"'),
        (HEADER + lines("%d.%m.%Y"), ""),
        (HEADER + lines("%b %-d, %Y"), ""),
        (HEADER + "".join(f'"{i}",{line}\n' for i, line in enumerate(bare, 1)), "row names"),
        ('"day" "region" "change" "share" "sales"\n'
         + "".join(f'"r{i}" {line.replace(",", " ")}\n' for i, line in enumerate(bare)),
         "row names"),
    ]
    wanted = coppice.json("learn", "clean", "-t", "sales", *SMALL, text=forms[0][0])["metrics"]
    for number, (text, note) in enumerate(forms[1:]):
        run = coppice("learn", f"f{number}", "-t", "sales", *SMALL, "--json", text=text)
        assert json.loads(run.stdout)["metrics"] == wanted, text
        assert note in run.stderr


@pytest.mark.parametrize("text, message", [
    (HEADER + lines() + total("Nation"), "line 42: this looks like a row of totals"),
    (HEADER + total("World") + lines(), "line 2: this looks like a row of totals"),
    (HEADER + lines() + "Average,,1,2,3\n\nSource: ours\n", "line 42: this looks like a row of"),
    ('{"n":{"0":1,"1":2},"sales":{"0":3,"1":4}}', 'orient="records", lines=True'),
    ('{"n":[1,2],"sales":[3,4]}\n', 'orient="records", lines=True'),
    ('{"0":{"n":1,"sales":3},"1":{"n":2,"sales":4}}', 'orient="records", lines=True'),
    ('{"columns":["n","sales"],"index":[0,1],"data":[[1,3],[2,4]]}', 'inside "data"'),
    ('"n,sales"\n"1,2"\n"3,4"\n', "if whole rows are in quotes"),
    ("n   sales\n1   2\n30  4\n", "if they are aligned"),
], ids=range(9))
def test_what_cannot_be_read_as_rows_is_refused_with_the_cause(coppice, text, message):
    assert message in coppice.error(3, "learn", "a", "-t", "sales", text=text)
    assert coppice.json("list")["learners"] == []


@pytest.mark.parametrize("form, note", [
    ("%-d. Januar %Y", 'if "2. Januar 2024" is a date'),
    ("le %-d/%m de %Y", 'if "le 2/01 de 2024" is a date'),
    ("'%j", "marked as text, as in '002"),
    ("'%F'", "marked as text, as in '2024-01-02'"),
    ('=""%j""', 'marked as text, as in ="002"'),
], ids=range(5))
def test_numbers_and_dates_left_as_text_are_named(coppice, form, note):
    assert note in coppice("learn", "a", "-t", "sales", *SMALL, text=HEADER + lines(form)).stderr


def test_dates_that_read_two_ways_are_never_guessed(daemon, coppice):
    text = "day,y\n01/02/2024,1.5\n03/02/2024,2.5\n"
    assert "--dates day-first" in coppice("learn", "b", "-t", "y", *SMALL, text=text).stderr
    coppice("learn", "a", "-t", "y", "--dates", "day-first", *SMALL, text=text)
    assert inputs_of(daemon)["day"]["times"] == 2
    assert 'line 2: "01/02/2024" in column "day" could be' in coppice.error(3, "predict", "a",
                                                                            text=text)
    iso = daemon.call("POST", "/v1/learners/a/predict", {"x": {"day": "2024-02-13"}})
    assert coppice.json("predict", "a", text="day\n02/13/2024\n") == iso


def test_dates_without_separators_are_named_and_never_taken_for_unix_time(daemon, coppice):
    text = "day,y\n20240131,1.5\n20240705,2.5\n"
    assert "--type 'day=time'" in coppice("learn", "b", "-t", "y", *SMALL, text=text).stderr
    coppice("learn", "a", "-t", "y", "--type", "day=time", "--algorithm", "linear", text=text)
    iso = daemon.call("POST", "/v1/learners/a/predict", {"x": {"day": "2024-07-05"}})
    for asked in "day\n20240705\n", '{"day": 20240705}', '{"day": "20240705"}':
        assert coppice.json("predict", "a", text=asked) == iso
    assert coppice.json("predict", "a", "-x", "day=20240705") == iso


def test_amounts_that_a_learner_knows_as_levels_stay_levels(daemon, coppice):
    coppice("create", "a", "--task", "regression", *SMALL)
    daemon.call("POST", "/v1/learners/a/update", {"x": {"fee": "$5"}, "y": 1})
    coppice("learn", "a", "-t", "y", text="fee,y\n$5,1\n")
    assert inputs_of(daemon)["fee"]["levels"] == {"$5": 2}


def test_levels_keep_their_spelling(daemon, coppice):
    coppice("learn", "a", "-t", "y", "--type", "v=category", *SMALL,
            text="v,y\n3.1,a\n3.10,b\n3.0,a\n3,a\n1e5,b\n")
    coppice("learn", "a", "-t", "y", text="V,y\n3.10,b\n")
    coppice("update", "a", "-x", "v=3.10", "-y", "b")
    assert inputs_of(daemon)["v"]["levels"] == {"3.1": 1, "3.10": 3, "3": 2, "1e5": 1}


@pytest.mark.parametrize("labels, flags, classes", [
    (["250.1", "V27", "250.1"], [], ["250.1", "V27"]),
    (["250.1", "250.10", "428", "V27"] * 3, [], ["250.1", "250.10", 428, "V27"]),
    (["1.5", "2.5"], ["--task", "classification", "--classes", "2.5,1.5"], ["2.5", "1.5"]),
    (["1.00", "0.00"], [], [1, 0]),
    (["10%", "20%"] * 5, [], ["10%", "20%"]),
])
def test_labels_that_look_like_numbers_are_classes(daemon, coppice, labels, flags, classes):
    coppice("learn", "a", "-t", "y", *flags, *SMALL,
            text="n,y\n" + "".join(f"1,{label}\n" for label in labels))
    coppice("update", "a", "-y", classes[0])
    assert classes_of(daemon) == classes


def test_hashes_that_look_like_numbers_are_levels(daemon, coppice):
    hashes = ["1fbe01fe", "18859862", "6c5b482c", "12345e12", "d0c37097"]
    said = coppice("learn", "a", "-t", "y", *SMALL,
                   text="site,y\n" + "".join(f"{one},up\n" for one in hashes)).stderr
    assert "read as a category" in said and "Warning" not in said
    assert list(inputs_of(daemon)["site"]["levels"]) == hashes


def test_na_among_country_codes(daemon, coppice):
    text = "land,y\nNO,1\nNZ,0\nNA,1\nNG,0\nNL,1\n"
    assert "add --missing ''" in coppice("learn", "b", "-t", "y", *SMALL, text=text).stderr
    coppice("learn", "a", "-t", "y", *SMALL, text=text + ",0\n")
    coppice("learn", "a", "-t", "y", text="land,y\nNA,1\n")
    coppice("update", "a", "-x", "land=NA", "-y", 1)
    assert inputs_of(daemon)["land"]["levels"] == {"NO": 1, "NZ": 1, "NA": 3, "NG": 1, "NL": 1}


def test_predict_names_the_inputs_that_a_file_lacks(coppice):
    rows = [{"big": DRAW.random(), "small": DRAW.random()} for _ in range(300)]
    coppice("learn", "a", "-t", "y", text="big,small,y\n" + "".join(
        f"{row['big']},{row['small']},{9 * row['big'] + row['small']}\n" for row in rows))
    for text in "small\n1\n", "big,small\n,1\n,2\n", '{"small":1}\n', '{"x":{"small":1}}\n':
        assert 'no values for "big"' in coppice("predict", "a", text=text).stderr
    assert coppice("predict", "a", text="big,small\n1,1\n").stderr == ""


@pytest.mark.parametrize("odd, noted", [("-999", True), ("9999.9", True), ("-32768", True),
                                        ("0", False), ("31", False)])
def test_a_stand_in_for_no_value_is_named(daemon, coppice, odd, noted):
    values = [odd if i % 10 == 3 else 12 + i % 7 for i in range(50)]
    for text in ("n,y\n" + "".join(f"{n},{i}.5\n" for i, n in enumerate(values)),
                 "".join(f'{{"n":{n},"y":{i}.5}}\n' for i, n in enumerate(values))):
        said = coppice("learn", "b", "-t", "y", *SMALL, text=text).stderr
        assert (f"--missing '{odd}'" in said) == noted
        coppice("learn", "a", "-t", "y", "--missing", odd, *SMALL, text=text)
    assert inputs_of(daemon)["n"]["numbers"] == 90


@pytest.mark.parametrize("numbers, note", [
    ([i // 3 for i in range(120)], "80 of 120 are copies of the row before"),
    (list(range(60)) * 2, "60 of 120 are copies of earlier rows"),
    ([DRAW.randrange(2) for _ in range(600)], None),
    (list(range(120)), None),
], ids=range(4))
def test_rows_that_repeat_get_a_remark(coppice, numbers, note):
    said = coppice("learn", "a", "-t", "y", *SMALL,
                   text="n,y\n" + "".join(f"{n},{n % 2}\n" for n in numbers)).stderr
    assert note in said if note else "Rows repeat" not in said
