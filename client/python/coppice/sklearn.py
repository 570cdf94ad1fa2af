"""Coppice's learners as scikit-learn's estimators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy
from numpy.typing import NDArray
from sklearn import base, utils  # type: ignore[import]
from sklearn.utils import multiclass, validation  # type: ignore[import]

from ._calls import Reply
from ._hosted import Hosted, Url, definition_of
from ._learner import Learner
from ._rows import is_sparse
from ._values import is_a, name_of, text_of

__all__ = ["Classifier", "Regressor"]

_Self = TypeVar("_Self", bound="_Estimator")


class _Estimator(base.BaseEstimator):  # type: ignore[misc]
    _task: str

    def __init__(self, name: str | None = None, url: Url = None, *, algorithm: str | None = None,
                 params: dict[str, Any] | None = None, inputs: list[dict[str, Any]] | None = None,
                 seed: int | None = None, shuffle: bool = True, passes: int = 1) -> None:
        self.name, self.url, self.algorithm = name, url, algorithm
        self.params, self.inputs, self.seed = params, inputs, seed
        self.shuffle, self.passes = shuffle, passes

    @property
    def learner_(self) -> Learner:
        """The learner on the daemon. `learner_.clone(name)` keeps what `fit` has learned."""
        validation.check_is_fitted(self)
        return self._hosted.learner()

    def fit(self: _Self, X: Any, y: Any, sample_weight: Any = None) -> _Self:
        """Starts afresh in a scratch learner, so folds share nothing and `name` is untouched."""
        if self.passes < 1:
            raise ValueError(f"passes must be 1 or more, not {self.passes}")
        for fitted in ("_hosted", "classes_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(fitted, None)
        columns = self._checked(X, y, sample_weight)
        if sample_weight is not None and not columns[2].any():
            raise ValueError("every sample weight is zero, so there is nothing to learn from")
        hosted = Hosted(self.url, self.name, True, definition_of(self._task, self))
        learner = self._prepare(hosted, columns[1], None)
        order = numpy.random.RandomState((self.seed or 0) % 2**32)
        for _ in range(self.passes):
            _teach(learner, *(utils.shuffle(*columns, random_state=order) if self.shuffle
                              else columns))
        self._hosted: Hosted = hosted
        return self

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> None:
        columns = self._checked(X, y, sample_weight)
        hosted = vars(self).get("_hosted") or Hosted(self.url, self.name, False,
                                                     definition_of(self._task, self))
        learner = self._prepare(hosted, columns[1], classes)
        self._hosted = hosted
        _teach(learner, *columns)

    def _prepare(self, hosted: Hosted, y: NDArray[Any], classes: Any) -> Learner:
        return hosted.learner()

    def _targets(self, y: Any) -> NDArray[Any]:
        raise NotImplementedError

    def _checked(self, X: Any, y: Any, sample_weight: Any) -> list[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y "
                             "is None")
        columns = [self._rows(X, first=not self.__sklearn_is_fitted__()), self._targets(y)]
        if sample_weight is not None:
            weights = numpy.asarray(sample_weight, dtype=float)
            columns.append(numpy.broadcast_to(weights, len(columns[1])))
        utils.check_consistent_length(*columns)
        if not len(columns[1]):
            raise ValueError("there are no samples to learn from")
        return columns

    def _rows(self, X: Any, first: bool = False) -> Any:
        """X under the names that the learner knows, if it has the columns that it first had."""
        is_frame = is_a(X, "pandas", "DataFrame")
        if isinstance(X, Sequence) and len(X) and isinstance(X[0], Mapping):
            return X
        if not is_frame:
            X = _matrix(X)
        names = [name_of(column) for column in X.columns] if is_frame else None
        if first:
            self.n_features_in_ = X.shape[1]
            if names:
                self.feature_names_in_ = numpy.array(names, dtype=object)
            return X
        if X.shape[1] != getattr(self, "n_features_in_", X.shape[1]):
            raise ValueError(f"X has {X.shape[1]} features, but {type(self).__name__} is "
                             f"expecting {self.n_features_in_} features as input")
        known = list(getattr(self, "feature_names_in_", ()))
        if names and known and set(names) != set(known):
            raise ValueError("the feature names should match those that were passed during fit; "
                             f"these differ: {sorted(set(names) ^ set(known))}")
        if known and not names:
            return [dict(zip(known, row)) for row in (X.toarray() if is_sparse(X) else X)]
        if names and not known and hasattr(self, "n_features_in_"):
            return X.to_numpy(dtype=object)
        return X

    def _predict(self, X: Any, **options: Any) -> list[Reply]:
        return self.learner_.predict_many(self._rows(X), progress=False, **options)

    def __sklearn_is_fitted__(self) -> bool:
        return "_hosted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.multi_output = self._task == "regression"
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The same, for releases before 1.6."""
        return {"allow_nan": True, "X_types": ["2darray", "sparse", "string"],
                "multioutput": self._task == "regression"}


class Classifier(base.ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A classifier on a Coppice daemon. X may hold strings, times and missing values.

    `url` is what `coppice.Client` takes, or a client. `algorithm`, `params`, `inputs` and `seed`
    are the fields of a learner's definition. `fit` goes over the rows `passes` times, in an order
    that `seed` fixes, or as they are if `shuffle` is false.
    """

    _task = "classification"

    def partial_fit(self, X: Any, y: Any, classes: Any = None,
                    sample_weight: Any = None) -> Classifier:
        """Learns the rows in order: after `fit` in its learner, and otherwise in `name` itself."""
        self._partial_fit(X, y, sample_weight, classes)
        return self

    def predict_proba(self, X: Any) -> NDArray[numpy.float64]:
        """A column for each of `classes_`."""
        replies = self._predict(X)
        texts = [text_of(label) for label in self.classes_]
        even = dict.fromkeys(texts, 1 / len(texts))
        rows = [[(reply["probabilities"] or even).get(text, 0) for text in texts]
                for reply in replies]
        return numpy.array(rows, dtype=float).reshape(len(rows), len(texts))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest of `classes_`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return numpy.asarray(self.classes_[likeliest])

    def _targets(self, y: Any) -> NDArray[Any]:
        labels = numpy.asarray(utils.column_or_1d(y, warn=True))
        if labels.dtype == object:
            labels = numpy.array(labels.tolist()) if _are_numbers(labels) else labels
        utils.assert_all_finite(labels)
        multiclass.check_classification_targets(labels)
        return labels

    def _prepare(self, hosted: Hosted, y: NDArray[Any], classes: Any) -> Learner:
        labels = numpy.unique(y if classes is None else numpy.concatenate([y, classes]))
        learner = hosted.learner(labels)
        known = getattr(self, "classes_", labels)
        texts = {text_of(label) for label in (*known, *labels)}
        stored = [label for label in learner.get()["classes"] if text_of(label) not in texts]
        self.classes_: NDArray[Any] = numpy.unique(
            numpy.concatenate([known, labels, *([stored] if stored else [])]))
        return learner


class Regressor(base.RegressorMixin, _Estimator):  # type: ignore[misc]
    """A regressor on a Coppice daemon, for one target or several. See `Classifier`."""

    _task = "regression"

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Regressor:
        """Learns the rows in order: after `fit` in its learner, and otherwise in `name` itself."""
        self._partial_fit(X, y, sample_weight, None)
        return self

    def predict(self, X: Any) -> NDArray[numpy.float64]:
        """In the shape that y had."""
        return numpy.array([reply["prediction"] for reply in self._predict(X)], dtype=float)

    def predict_quantiles(self, X: Any, quantiles: Sequence[float]) -> NDArray[numpy.float64]:
        """A column for each level in `quantiles`."""
        replies = self._predict(X, quantiles=quantiles)
        return numpy.array([reply["quantiles"] for reply in replies], dtype=float)

    def _targets(self, y: Any) -> NDArray[Any]:
        return numpy.asarray(utils.check_array(y, ensure_2d=False, dtype=float))


def _matrix(X: Any) -> Any:
    if is_sparse(X):
        return X.tocsr()
    # Left to NumPy, a list that mixes numbers with strings would become all strings.
    matrix = numpy.asarray(X, dtype=object if isinstance(X, Sequence) else None)
    if matrix.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {matrix.ndim}D array instead. Reshape your "
                         "data to have a row for each sample and a column for each feature")
    if not matrix.shape[1]:
        raise ValueError(f"Found array with 0 feature(s) (shape={matrix.shape}) while a minimum "
                         "of 1 is required.")
    return matrix


def _are_numbers(labels: NDArray[Any]) -> bool:
    """pandas' nullable integers and booleans reach NumPy as objects."""
    return not any(isinstance(label, str) for label in labels)


def _teach(learner: Learner, X: Any, y: Any, weight: Any = None) -> None:
    learner.update_many(X, y, weight=weight, progress=False)
