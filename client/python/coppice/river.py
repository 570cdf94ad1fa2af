"""Coppice's learners as River's estimators."""

from __future__ import annotations

from typing import Any

import pandas  # type: ignore[import]
from river import base  # type: ignore[import]

from ._hosted import Hosted, Url, definition_of
from ._learner import Learner
from ._values import text_of

__all__ = ["Classifier", "Regressor"]


class _Estimator(base.Estimator):  # type: ignore[misc]
    _task: str

    def __init__(self, name: str | None = None, url: Url = None, algorithm: str | None = None,
                 params: dict[str, Any] | None = None, inputs: list[dict[str, Any]] | None = None,
                 seed: int | None = None) -> None:
        self.name, self.url, self.algorithm = name, url, algorithm
        self.params, self.inputs, self.seed = params, inputs, seed
        self._hosted = Hosted(url, name, False, definition_of(self._task, self))

    @property
    def learner(self) -> Learner:
        """The learner on the daemon, which is created if need be."""
        return self._hosted.learner()

    def clone(self, new_params: dict[str, Any] | None = None,
              include_attributes: bool = False) -> Any:
        """A clone has learned nothing, so it gets a scratch learner unless given another name."""
        clone = super().clone(new_params, include_attributes)
        if clone.name == self.name:
            clone._hosted.scratch = True
        return clone

    def learn_one(self, x: dict[Any, Any], y: Any, w: float | None = None) -> Any:
        """Returns the estimator, as older releases of River require."""
        self.learner.update(x, y, weight=w)
        return self

    def learn_many(self, X: pandas.DataFrame, y: pandas.Series, w: Any = None) -> Any:
        """Learns the rows in order. `w` is one weight, or one for each row."""
        weights = [w] * len(X) if isinstance(w, (int, float)) else w
        self.learner.update_many(X, y, weight=weights, progress=False)
        return self


class Classifier(_Estimator, base.MiniBatchClassifier):  # type: ignore[misc]
    """A classifier on a Coppice daemon, for any number of classes.

    It creates the learner `name`, or goes on with it. Without a name it has a scratch learner,
    which ends with it. `url` is what `coppice.Client` takes, or a client. `algorithm`, `params`,
    `inputs` and `seed` are the fields of a learner's definition.
    """

    _task = "classification"
    _multiclass = True
    _labels: dict[str, Any] = {}  # replaced, never changed in place

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """None until something has been learned."""
        return self.learner.predict(x)["prediction"]

    def predict_proba_one(self, x: dict[Any, Any]) -> dict[Any, float]:
        """Empty until something has been learned."""
        return self._by_label(self.learner.predict(x)["probabilities"])

    def predict_many(self, X: pandas.DataFrame) -> pandas.Series:
        replies = self.learner.predict_many(X, progress=False)
        return pandas.Series([reply["prediction"] for reply in replies], index=X.index)

    def predict_proba_many(self, X: pandas.DataFrame) -> pandas.DataFrame:
        replies = self.learner.predict_many(X, progress=False)
        return pandas.DataFrame([self._by_label(reply["probabilities"]) for reply in replies],
                                index=X.index)

    def _by_label(self, probabilities: dict[str, float] | None) -> dict[Any, float]:
        """JSON's keys are text, where River's metrics look for True or 3."""
        probabilities = probabilities or {}
        if not probabilities.keys() <= self._labels.keys():
            self._labels = {text_of(label): label for label in self.learner.get()["classes"]}
        return {self._labels.get(text, text): float(p) for text, p in probabilities.items()}


class Regressor(_Estimator, base.MiniBatchRegressor):  # type: ignore[misc]
    """A regressor on a Coppice daemon. Its arguments are those of `Classifier`."""

    _task = "regression"

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """0 until something has been learned, as with River's own regressors."""
        return _or_zero(self.learner.predict(x)["prediction"])

    def predict_many(self, X: pandas.DataFrame) -> pandas.Series:
        replies = self.learner.predict_many(X, progress=False)
        return pandas.Series([_or_zero(reply["prediction"]) for reply in replies], index=X.index)


def _or_zero(prediction: Any) -> Any:
    return prediction if isinstance(prediction, (dict, list)) else float(prediction or 0)
