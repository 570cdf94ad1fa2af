"""coppice.sklearn, on the data sets that come with scikit-learn."""

import copy
import gc
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import base, datasets, exceptions
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from python_package import coppice, names_on

from coppice.sklearn import Classifier, Regressor


@pytest.fixture
def url(daemon):
    yield daemon.url
    gc.collect()  # while the daemon can still delete the scratch learners


def test_folds_share_nothing_and_leave_nothing(daemon, url):
    stored = coppice.Client(url).learner("wine", "regression")
    stored.update({"a": 1}, 2)
    X, y = datasets.load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), Classifier("wine", url=url))
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.85
    steps = cross_val_score(pipeline, X, y, cv=2,
                            scoring=lambda fitted, *_: fitted[-1].learner_.get()["step"])
    assert steps.tolist() == [89, 89]
    gc.collect()
    assert names_on(daemon) == ["wine"] and stored.get()["step"] == 1


def test_a_grid_search_over_a_frame(url):
    X, y = datasets.load_diabetes(return_X_y=True, as_frame=True)
    search = GridSearchCV(Regressor(url=url, algorithm="linear"), {"passes": [1, 2]}, cv=2)
    model = search.fit(X, y).best_estimator_
    assert search.best_score_ > 0.35
    assert model.learner_.get()["step"] == len(X) * model.passes
    expected = model.predict(X[:5])
    assert (model.predict(X[:5].to_numpy()) == expected).all()
    assert (model.predict(X[:5].iloc[:, ::-1]) == expected).all()
    low, high = model.predict_quantiles(X[:5], [0.1, 0.9]).T
    assert (low < expected).all() and (expected < high).all()
    with pytest.raises(ValueError, match="9 features"):
        model.predict(X.iloc[:, 1:])
    with pytest.raises(ValueError, match="'years'"):
        model.predict(X.rename(columns={"age": "years"}))
    assert model.fit(X, np.c_[y, -y]).predict(X[:5]).shape == (5, 2)


@pytest.mark.parametrize("labels", [[True, False], [10, 2], [1.0, 0.0], ["spam", "ham"]])
def test_labels_keep_their_type_and_sparse_rows_are_taken(url, labels):
    texts = ["free prize now", "lunch at noon"]
    model = make_pipeline(TfidfVectorizer(), Classifier(url=url, algorithm="linear"))
    predicted = model.fit(texts * 20, labels * 20).predict(texts)
    assert repr(predicted.tolist()) == repr(labels)
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict_proba(texts).sum(axis=1) == pytest.approx(1)


def test_partial_fit_goes_on_with_the_named_learner(url):
    X = pd.DataFrame({"city": ["Oslo", None], "temp": [np.nan, 3]})
    first = Classifier("shop", url).partial_fit(X, ["b", "c"], classes=["a", "b", "c"])
    assert first.predict_proba(X).shape == (2, 3)
    second = Classifier("shop", url).partial_fit(X, ["b", "d"], sample_weight=[0, 1])
    assert second.classes_.tolist() == ["a", "b", "c", "d"]
    assert pickle.loads(pickle.dumps(second)).learner_.name == "shop"
    assert copy.deepcopy(second).partial_fit(X, ["b", "c"]).learner_.get()["step"] == 5
    assert coppice.Client(url).learner("shop").get()["step"] == 3


def test_a_pickle_outlives_its_estimator_and_a_clone_is_unfitted(daemon, url):
    X, y = datasets.load_iris(return_X_y=True)
    model = Classifier(url=coppice.Client(url), algorithm="linear").fit(X, y)
    expected, saved = model.predict_proba(X), pickle.dumps(model)
    assert (model.fit(X, y).predict_proba(X) == expected).all()
    with pytest.raises(exceptions.NotFittedError):
        base.clone(model).predict(X)
    with pytest.raises(ValueError, match="weight is zero"):
        base.clone(model).fit(X, y, sample_weight=0)
    del model
    gc.collect()
    assert names_on(daemon) == []
    assert (pickle.loads(saved).predict_proba(X) == expected).all()
