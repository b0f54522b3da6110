"""The matrices of one split on their way through a model's steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from resample_cli.engine.fitting.preprocess import Encoder, frame_for
from resample_cli.estimators.boosters import (
    Training,
    boosters_in,
    by_query,
    group_argument,
    is_ranker,
    set_defaults,
    warn_of_unknown_parameters,
)
from resample_cli.estimators.converted import Converted
from resample_cli.estimators.early_stopping import Stopping, fit_and_stop
from resample_cli.estimators.introspection import tags_of, takes_texts
from resample_cli.estimators.weights import weight_argument
from resample_cli.process import seed_generators
from resample_cli.records import Candidate, Component, Dataset, Floats, Ints
from resample_cli.records.arrays import dense

TRANSFORMS = {"log": (np.log, np.exp), "log1p": (np.log1p, np.expm1)}


@dataclass(frozen=True)
class SplitData:
    """The training and test rows of one split, as the steps so far have left them."""

    features: Any
    targets: NDArray[Any]
    # The rows to predict: the test rows and, for a training score, the training rows.
    queries: Sequence[Any]
    seed: int
    threads: int
    # The features before any step.
    first_features: Any
    encoder: Encoder | None = None
    # The label of the positive class.
    positive: Any = None
    # Those of the training rows. Only the final estimator gets them.
    weights: Floats | None = None
    groups: Ints | None = None
    target_name: str | None = None
    fitted_steps: tuple[Any, ...] = ()
    stopping: Stopping | None = None

    def through(self, component: Component) -> "SplitData":
        """Fit a step on the training rows, and apply it. A sampler leaves the test rows alone."""
        step = self.fresh(component)
        features = given_to(step, self.features)
        targets = beside(features, given_to(step, self.targets), self.target_name)
        if hasattr(step, "fit_resample"):
            features, targets = step.fit_resample(features, targets)
            return replace(self, features=features, targets=np.asarray(targets))
        if hasattr(step, "fit_transform"):
            features = step.fit_transform(features, targets)
        else:
            step.fit(features, targets)
            features = step.transform(given_to(step, self.features))
        queries = [step.transform(given_to(step, query)) for query in self.queries]
        stopping = self.stopping
        if stopping is not None:
            stopping = stopping._replace(features=step.transform(given_to(step, stopping.features)))
        steps = (*self.fitted_steps, step)
        return replace(
            self, features=features, queries=queries, fitted_steps=steps, stopping=stopping
        )

    def fit(self, component: Component) -> Any:
        estimator = self.fresh(component)
        features, targets, weights, sizes = self.features, self.targets, self.weights, None
        if takes_texts(estimator) and isinstance(features, pd.DataFrame):
            raise ValueError(
                "it gets a data frame, but starts with a vectoriser. Give that its column, as in "
                "make_column_transformer((TfidfVectorizer(), 'text'))"
            )
        if self.groups is not None and is_ranker(estimator):
            features, targets, weights, sizes = by_query(
                estimator, features, targets, weights, self.groups
            )
        if self.stopping is not None:
            features = given_to(estimator, features)
            training = Training(features, targets, weights, sizes)
            return fit_and_stop(estimator, training, self.stopping, self.positive)
        more: dict[str, Any] = (
            {}
            if weights is None
            else {weight_argument(estimator): beside(features, weights.copy())}
        )
        if sizes is not None:
            more[group_argument(estimator)] = sizes
        if boosters_in(estimator):
            estimator = Converted(estimator, self.positive)
        column = beside(features, given_to(estimator, targets), self.target_name)
        estimator.fit(given_to(estimator, features), column, **more)
        return estimator

    def fresh(self, component: Component) -> Any:
        """A new, unfitted instance, with the generators seeded and any booster's threads set."""
        seed_generators(self.seed)
        instance = component.build()
        for booster in boosters_in(instance):
            set_defaults(booster, self.threads)
            warn_of_unknown_parameters(booster)
        return instance


def preprocessed(
    dataset: Dataset,
    candidate: Candidate,
    train: Ints,
    queries: Sequence[Ints],
    seed: int,
    threads: int,
) -> SplitData:
    """A split's rows as a candidate's first step gets them, preprocessed by the training rows."""
    targets, positive = targets_of(dataset, candidate, train), dataset.target.positive_label
    weights = weights_of(dataset, candidate, train)
    encoder = None
    if candidate.is_encoded:
        encoder = Encoder(dataset, candidate.features, train, candidate.preprocess == "sparse")
        features = encoder.training_matrix
        asked = [features if rows is train else encoder.transform(rows) for rows in queries]
        if candidate.blanked is not None:
            features, *asked = (np.zeros((len(rows), 1)) for rows in (train, *queries))
    else:
        features, *asked = (frame_for(dataset, candidate, rows) for rows in (train, *queries))
    groups = None if dataset.group is None else dataset.group.codes[train]
    name = dataset.target.name
    return SplitData(
        features, targets, asked, seed, threads, features, encoder, positive, weights, groups, name
    )


def targets_of(dataset: Dataset, candidate: Candidate, rows: Ints) -> NDArray[Any]:
    """What a candidate is fitted to: the user's own labels, or the values after any transform."""
    targets = dataset.target.decode(dataset.target.values[rows])
    if candidate.target_transform is None:
        return targets
    return np.asarray(TRANSFORMS[candidate.target_transform][0](targets))


def weights_of(dataset: Dataset, candidate: Candidate, rows: Ints) -> Floats | None:
    weights = dataset.target.weights
    return weights.values[rows] if weights is not None and candidate.weighted else None


def beside(features: Any, values: NDArray[Any], name: str | None = None) -> Any:
    """A frame's targets have its index, as in a script. `pd.Series(y)` would otherwise misalign."""
    if not isinstance(features, pd.DataFrame):
        return values
    return pd.Series(values, features.index, values.dtype, name)


def given_to(component: Any, data: Any) -> Any:
    """Shared data in a form that the component accepts, and cannot spoil for the next one."""
    if sparse.issparse(data) and (tags := tags_of(component)) and not tags.input_tags.sparse:
        return dense(data)
    if _leaves_input_alone(component):
        return data
    return data.copy(order="K") if isinstance(data, np.ndarray) else data.copy()


def _leaves_input_alone(component: Any) -> bool:
    if not type(component).__module__.startswith("sklearn."):
        return False
    return all(
        value is not False if name.startswith("copy") else not _holds_code(value)
        for name, value in vars(component).items()
        if not name.endswith("_") and not name.startswith("_")
    )


def _holds_code(value: Any) -> bool:
    return callable(value) or hasattr(value, "fit") or isinstance(value, list)
