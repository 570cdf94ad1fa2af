"""coppice.river. Debian has no River, so scripts/check-river runs these."""

import copy
import gc
import pickle

import pandas as pd
import pytest
from river import checks, datasets, ensemble, evaluate, metrics, preprocessing

from harness import Daemon
from python_package import names_on

from coppice.river import Classifier, Regressor


@pytest.fixture
def daemon():
    with Daemon() as started:
        yield started
        gc.collect()  # while the daemon can still delete the scratch learners


def test_progressive_validation_gives_the_daemons_own_scores(daemon):
    model = Classifier("phishing", url=daemon.url)
    accuracy, loss = evaluate.progressive_val_score(datasets.Phishing().take(400), model,
                                                    metrics.Accuracy() + metrics.LogLoss())
    own = model.learner.metrics()["all"]
    assert accuracy.get() == pytest.approx(own["accuracy"]) and accuracy.get() > 0.8
    assert loss.get() == pytest.approx(own["log_loss"], abs=0.01)
    assert names_on(daemon) == ["phishing"]


def test_a_regressor_in_a_pipeline_with_delayed_labels(daemon):
    model = preprocessing.StandardScaler() | Regressor("polls", url=daemon.url)
    error = evaluate.progressive_val_score(datasets.TrumpApproval().take(300), model,
                                           metrics.MAE(), delay=2)
    assert error.get() < 1.5
    assert model.clone()["Regressor"].learner.get()["step"] == 0


def test_clones_and_copies_part_from_the_learner(daemon):
    model = Regressor("stored", url=daemon.url, algorithm="linear").learn_one({"a": 1}, 2)
    others = [model.clone(), copy.deepcopy(model), model.clone({"name": "other"})]
    assert [each.learn_one({"a": 2}, 3).learner.get()["step"] for each in others] == [1, 2, 1]
    assert model.learner.get()["step"] == 1
    assert pickle.loads(pickle.dumps(model)).learner.name == "stored"
    del others
    gc.collect()
    assert names_on(daemon) == ["other", "stored"]


def test_an_ensembles_members_learn_apart(daemon):
    bag = ensemble.BaggingClassifier(Classifier("bag", daemon.url, "linear"), n_models=3, seed=1)
    evaluate.progressive_val_score(datasets.Phishing().take(30), bag, metrics.Accuracy())
    assert len({member.learner.name for member in bag} - {"bag"}) == 3


def test_mini_batches(daemon):
    X = pd.DataFrame({"a": [1.0, -1.0] * 20}, index=range(100, 140))
    y = pd.Series([3, 7] * 20, index=X.index)
    model = Classifier(url=daemon.url, algorithm="linear")
    assert (model.predict_one({"a": 1}), model.predict_proba_one({"a": 1})) == (None, {})
    assert model.learn_many(X, y).predict_many(X).equals(y)
    assert model.predict_proba_many(X).idxmax(axis="columns").equals(y)
    amounts = Regressor(url=daemon.url, algorithm="linear").learn_many(X, y, w=1).predict_many(X)
    assert (amounts - y).abs().max() < 0.5


@pytest.mark.parametrize("kind", [Classifier, Regressor])
def test_rivers_own_checks(daemon, kind, monkeypatch):
    monkeypatch.setenv("COPPICE_URL", daemon.url)
    model = kind(url=daemon.url, algorithm="linear")
    for check in checks.yield_checks(model):
        if rows := getattr(check, "keywords", {}).get("dataset"):
            check(model.clone(), dataset=[row for row, _ in zip(rows, range(15))])
        else:
            check(model.clone())
