"""scikit-learn estimators, which need no lab.

from perceptlab import Classifier

Classifier().fit(customers, churned).predict_proba(new_customers)
"""

import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from perceptlab.base.files import write
from perceptlab.data.readers.frames import Frame, as_frame, is_frame, is_gap
from perceptlab.errors import LabError
from perceptlab.fitting import Targets, fit
from perceptlab.saved import Predictions, SavedModel, plugin_home


class Estimator(BaseEstimator, ABC):  # type: ignore[misc]
    """Its options depend on its plugins, so any keyword is kept as a parameter. `fit` checks them.

    After `fit`, `model_` is the model as `load` would give it, and `notes_` say how X was read.
    """

    def __init__(
        self, model: str = "table_net", *, random_state: int | None = None, **options: Any
    ) -> None:
        self.model, self.random_state, self._options = model, random_state, options

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_options", ()):
            return self._options[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        assigned = {key: value for key, value in vars(self).items() if "_" not in (key[0], key[-1])}
        return self._options | assigned

    def set_params(self, **params: Any) -> Self:
        self.__dict__.update(params)
        return self

    @abstractmethod
    def _targets(self, y: np.ndarray, name: str) -> Targets: ...

    def fit(self, X: Any, y: Any) -> Self:
        """X is an array or a pandas or Polars frame, and may hold text, dates and gaps."""
        for learned in [key for key in vars(self) if key.endswith("_")]:
            delattr(self, learned)
        given, name = self.get_params(), getattr(y, "name", None)
        if (seed := given.pop("random_state")) is not None:
            given = {"seed": seed, "seeds": [seed], **given}
        frame, home = _frame(X, fewest=2), plugin_home()
        targets = self._targets(_complete(y, len(frame.columns[0])), str(name or "y"))
        with _value_errors():
            self._content, self.notes_ = fit(frame, targets, given, home.root, type(self).__name__)
            self._home = home.root
            self._open()
        self.n_features_in_ = len(frame.columns)
        if frame.names:
            self.feature_names_in_ = np.array(frame.names, object)
        for note in self.notes_:
            if note.startswith("WARNING: "):
                warnings.warn(note.removeprefix("WARNING: "), stacklevel=2)
        return self

    def save(self, path: Path | str) -> None:
        """Write a model.npz, for `perceptlab.load`, `perceptlab predict` and `export`."""
        check_is_fitted(self)
        write(Path(path), self._content)

    def _predictions(self, X: Any) -> Predictions:
        check_is_fitted(self)
        frame = _frame(X, fewest=1)
        if not hasattr(self, "feature_names_in_"):
            frame = replace(frame, names=None)
        if frame.names is None and len(frame.columns) != self.n_features_in_:
            raise ValueError(
                f"X has {len(frame.columns)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Give the columns that `fit` had."
            )
        with _value_errors():
            return self.model_.predict(frame)

    def _open(self) -> None:
        with tempfile.TemporaryDirectory(prefix="perceptlab-") as scratch:
            (file := Path(scratch, "model.npz")).write_bytes(self._content)
            self.model_ = SavedModel(file, plugin_home(self._home, "."), run=type(self).__name__)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "model_"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "n_features_in_" in state:
            self._open()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Tells classes apart. Takes the options of a run and of its data: see docs/python.md."""

    def _targets(self, y: np.ndarray, name: str) -> Targets:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return Targets(name, codes, self._labels())

    def _labels(self) -> list[str]:
        """`classes_`, as the model file spells them."""
        whole = self.classes_.dtype.kind == "f"
        return [str(int(label) if whole else label) for label in self.classes_]

    def predict(self, X: Any) -> np.ndarray:
        found = self._predictions(X).labels
        places = {label: at for at, label in enumerate(self._labels())}
        return self.classes_[[places[label] for label in found]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """[rows, classes], in the order of `classes_`."""
        chances = self._predictions(X).probabilities
        if chances is None:
            raise AttributeError(f"{self.model} has no probabilities. Choose another `model`.")
        ordered = chances[:, list(map(self.model_.classes.index, self._labels()))].astype(float)
        return ordered / ordered.sum(1, keepdims=True)  # which float32 leaves a little off


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Predicts a number. Takes the options of a run and of its data: see docs/python.md."""

    def _targets(self, y: np.ndarray, name: str) -> Targets:
        return Targets(name, check_array(y, ensure_2d=False, dtype=float, input_name="y"), None)

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self._predictions(X).values, float)

    def predict_interval(self, X: Any) -> np.ndarray:
        """[rows, 2]: the low and high ends, which hold 90% of targets."""
        return np.asarray(self._predictions(X).intervals, float)


def _frame(X: Any, fewest: int) -> Frame:
    if is_frame(X) and X.shape[1]:
        return as_frame(X)
    return as_frame(check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest))


def _complete(y: Any, rows: int) -> np.ndarray:
    """The targets as an array of their own type, with one for each row."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    y = column_or_1d(np.asarray(y), warn=True)
    if len(y) != rows:
        raise ValueError(f"X has {rows:,} rows and y has {len(y):,}. Give one target for each row.")
    if gaps := np.count_nonzero(list(map(is_gap, y)) if y.dtype == object else y != y):
        raise ValueError(f"y contains NaN or None in {gaps:,} rows. Leave those rows out.")
    return np.array(y.tolist()) if y.dtype == object and not isinstance(y[0], str) else y


@contextmanager
def _value_errors() -> Iterator[None]:
    """scikit-learn and its users expect bad input to raise ValueError."""
    try:
        yield
    except LabError as error:
        raise ValueError(error.message) from error.__cause__
