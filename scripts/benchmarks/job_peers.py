"""Runs the peers of `jobs` on one stream, in the environment that peers.install makes.

Each is told which columns are text and times, and is given the hour, weekday and day of the year.
The result is printed in the form of peers.tsv."""

from __future__ import annotations

import importlib
import math
import re
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple

from job import WARM_UP, Job, job_loss, read_job

# These exist only in that environment, where the type checker does not look.
numpy, pandas, lightgbm, vowpalwabbit = map(
    importlib.import_module, ["numpy", "pandas", "lightgbm", "vowpalwabbit"])
compose, impute, linear_model, pipeline, preprocessing, text_features = (
    importlib.import_module(f"sklearn.{part}") for part in
    ["compose", "impute", "linear_model", "pipeline", "preprocessing", "feature_extraction.text"])

GROWTH = 1.2  # a batch peer is refitted whenever its rows have grown by this


class Table(NamedTuple):
    x: Any  # a DataFrame
    y: Any  # numbers, or each class's index
    classes: int  # 0 in regression
    numbers: list[str]
    levels: list[str]
    texts: list[str]


def make_table(job: Job) -> Table:
    x = pandas.DataFrame([example["x"] for example in job.examples])
    strings = [name for name in x if not pandas.api.types.is_numeric_dtype(x[name])]
    times = [name for name in strings if x[name].dropna().str.match(r"\d{4}-\d\d-\d\d").all()]
    texts = [name for name in strings if x[name].dropna().str.count(" ").mean() >= 3]
    levels = [name for name in strings if name not in times + texts]
    for name in times:
        when = pandas.to_datetime(x.pop(name)).dt
        x[f"{name}.hour"], x[f"{name}.weekday"] = when.hour, when.weekday
        x[f"{name}.day"] = when.dayofyear
    x[texts + levels] = x[texts + levels].fillna("")
    numbers = [name for name in x if name not in texts + levels]
    # A linear model needs a weight for each hour and weekday; trees can split the numbers.
    for name in (f"{name}.{part}" for name in times for part in ("hour", "weekday")):
        x[f"{name}.level"] = x[name].astype(str)
        levels.append(f"{name}.level")
    if job.definition["task"] == "regression":
        return Table(x, numpy.array(job.targets), 0, numbers, levels, texts)
    classes, indices = numpy.unique(job.targets, return_inverse=True)
    return Table(x, indices, len(classes), numbers, levels, texts)


def refitted(predict: Callable[[Table, int, int], Any], table: Table) -> list[float]:
    """`predict` fits on the rows before `start`, and gives the outcomes from there to `end`."""
    outcomes = [0.0] * WARM_UP
    while (start := len(outcomes)) < len(table.y):
        end = min(len(table.y), math.ceil(start * GROWTH))
        if len(set(table.y[:start])) == 1 and table.classes:
            outcomes += [((y == table.y[0]) * start + 1) / (start + table.classes)
                         for y in table.y[start:end]]
        else:
            outcomes += list(predict(table, start, end))
    return outcomes


def boosted_trees(table: Table, start: int, end: int) -> Any:
    x = table.x[table.numbers + table.levels][:end].astype(dict.fromkeys(table.levels, "category"))
    x.columns = [f"c{i}" for i in range(x.shape[1])]  # LightGBM refuses punctuation in a name
    params = {"learning_rate": 0.05, "lambda_l2": 1, "num_threads": 1, "verbosity": -1, "seed": 0,
              "objective": "binary" if table.classes else "regression"}
    if table.classes > 2:
        params.update(objective="multiclass", num_class=table.classes)

    def rows(first: int, last: int) -> Any:
        return lightgbm.Dataset(x[first:last], table.y[first:last])

    split = start - start // 6
    trial = lightgbm.train(params, rows(0, split), 1000, valid_sets=[rows(split, start)],
                           callbacks=[lightgbm.early_stopping(30, verbose=False)])
    got = lightgbm.train(params, rows(0, start), trial.best_iteration).predict(x[start:])
    y = table.y[start:end]
    if table.classes > 2:
        return got[range(len(y)), y]
    return numpy.where(y, got, 1 - got) if table.classes else got


def linear(table: Table, start: int, end: int) -> Any:
    scaled = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    features = compose.make_column_transformer(
        (scaled, table.numbers),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), table.levels),
        *((text_features.TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), name)
          for name in table.texts))
    # Rows of TF-IDF have length 1, so their weights must be free to grow larger.
    model = pipeline.make_pipeline(
        features, linear_model.LogisticRegression(C=30 if table.texts else 1, max_iter=200)
        if table.classes else linear_model.Ridge()).fit(table.x[:start], table.y[:start])
    if not table.classes:
        return model.predict(table.x[start:end])
    chances = numpy.zeros((end - start, table.classes))
    chances[:, model.classes_] = model.predict_proba(table.x[start:end])
    return chances[range(end - start), table.y[start:end]]


def vw_features(table: Table, row: dict[str, Any]) -> str:
    numbers = [f"n{i}:{row[name]}" for i, name in enumerate(table.numbers)
               if not pandas.isna(row[name])]
    levels = [f"c{i}={re.sub(r'[ :|]', '_', ascii(row[name]))}"
              for i, name in enumerate(table.levels) if row[name]]
    texts = [f"|t{i} " + " ".join(re.findall(r"\w+", row[name].lower()))
             for i, name in enumerate(table.texts)]
    return " ".join(["|x", *numbers, *levels, *texts])


def vw(flags: str, table: Table) -> list[float]:
    if table.classes > 2:
        flags += f" --oaa {table.classes} --probabilities --loss_function logistic"
    elif table.classes:
        flags += " --loss_function logistic --link logistic"
    # Its steps have one size whatever the target's unit, so the warm-up sets that unit.
    first = table.y[:WARM_UP]
    centre, unit = first.mean(), first.std() or 1.0
    model = vowpalwabbit.Workspace(f"--quiet -b 22 {flags}")
    outcomes = []
    for row, y in zip(table.x.to_dict("records"), table.y):
        features = vw_features(table, row)
        got = model.predict(features)
        if table.classes > 2:
            outcome, label = got[y], y + 1
        elif table.classes:
            outcome, label = (got, 1) if y else (1 - got, -1)
        else:
            outcome, label = centre + unit * got, (y - centre) / unit
        outcomes.append(outcome)
        model.learn(f"{label} {features}")
    model.finish()
    return outcomes


def peers_of(table: Table) -> dict[str, Callable[[Table], list[float]]]:
    always = {"linear_refit": partial(refitted, linear), "vw": partial(vw, "")}
    if table.texts:
        return {**always, "vw_bigrams": partial(vw, "--ngram t2")}
    return {"lightgbm_refit": partial(refitted, boosted_trees), **always,
            "vw_pairs": partial(vw, "-q xx")}


def report(path: str) -> None:
    warnings.simplefilter("ignore")  # of fits that stop at their limit of iterations
    job = read_job(Path(path))
    table = make_table(job)
    print("stream\tpeer\tloss\tcpu_us")
    for name, peer in peers_of(table).items():
        start = time.process_time()
        outcomes = peer(table)
        cpu_us = (time.process_time() - start) / len(outcomes) * 1e6
        print(f"{job.name}\t{name}\t{job_loss(job, outcomes):.5g}\t{cpu_us:.0f}")
