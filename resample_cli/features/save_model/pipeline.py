"""Fits a candidate as the engine does, and puts the fitted parts into one pipeline."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from resample_cli.data.builder import DatasetBuilder
from resample_cli.engine.fitting.shared_fits import prepared
from resample_cli.engine.fitting.split_data import TRANSFORMS, given_to
from resample_cli.engine.job import Job
from resample_cli.engine.parallel.threads import limited_threads
from resample_cli.engine.probes.faults import may_run_own_code
from resample_cli.estimators.boosters import last_step
from resample_cli.estimators.converted import Converted
from resample_cli.estimators.introspection import parts_of
from resample_cli.features.save_model.plain_booster import plain_booster
from resample_cli.features.save_model.preprocessing import first_steps, labels_lost_by_pandas
from resample_cli.records import Candidate, Ints, Target
from resample_cli.text.phrases import listing, quoted


def fit_pipeline(
    job: Job, builder: DatasetBuilder, candidate: Candidate, train: Ints
) -> tuple[Any, list[str]]:
    """The pipeline, and any reasons why it cannot be loaded without resample."""
    with limited_threads(job.threads):
        first = data = prepared(job, candidate, train, [])
        for step in candidate.steps:
            data = data.through(step)
        estimator = _unwrapped(data.fit(candidate.estimator))
    if candidate.early_stopping is not None and job.validation is not None:
        train = job.validation.split(train, candidate.early_stopping.size).train()
    if not hasattr(estimator, "__sklearn_tags__"):
        _introduce(estimator, job.dataset.target, train)
    _mark_as_fitted(last_step(estimator))
    parts = [*data.fitted_steps, estimator]
    sample = first.features[:2]
    is_sparse = sparse.issparse(given_to(parts[0], sample))
    steps, special = first_steps(builder, job.dataset, candidate, train, is_sparse)
    if plain := plain_booster(builder, job.dataset, candidate, estimator):
        (steps, estimator), special = plain, []
    *middle, _ = _with_dense_steps(parts, given_to(parts[0], sample))
    steps += [(f"step{number}", step) for number, step in enumerate(middle, 1)]
    last = with_threshold(estimator, candidate.threshold, job.dataset.target.positive_label)
    reasons = []
    if special:
        reasons.append(f"it reads {listing(map(quoted, special), 4)} in resample's own way")
    if lost := labels_lost_by_pandas(builder, candidate.features):
        reasons.append(
            f"pandas takes a label of {listing(map(quoted, lost), 4)} for a gap, unless it reads "
            "with keep_default_na=False"
        )
    if any(isinstance(part, Converted) for part in parts_of(estimator)):
        reasons.append("its estimator needs the labels, categories or column names converted")
    return Pipeline([*steps, ("model", _with_transform(last, candidate))]), reasons


def _introduce(plain: Any, target: Target, train: Ints) -> None:
    """Give an object of a plain class what a pipeline asks of its last step."""
    plain.__sklearn_tags__ = (
        DummyClassifier if target.classes else DummyRegressor
    )().__sklearn_tags__
    if target.classes and not hasattr(plain, "classes_"):
        plain.classes_ = np.unique(target.decode(target.values[train]))


def _mark_as_fitted(estimator: Any) -> None:
    """A pipeline looks for an attribute that ends in an underscore, which a class need not have."""
    if hasattr(estimator, "__sklearn_tags__"):
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            estimator.is_fitted_ = True


def _unwrapped(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        estimator.steps[-1] = name, _unwrapped(last)
    is_idle = isinstance(estimator, Converted) and estimator.converts_nothing
    return estimator.estimator if is_idle else estimator


def _with_dense_steps(parts: list[Any], sample: Any) -> Iterator[Any]:
    """The parts, with a step before each that refuses the sparse matrix of the one before."""
    for part in parts:
        if sparse.issparse(sample) and not sparse.issparse(given_to(part, sample)):
            everything = ("all", "passthrough", slice(None))
            yield ColumnTransformer([everything], sparse_threshold=0).fit(sample)
        yield part
        if part is not parts[-1]:
            sample = part.transform(given_to(part, sample))


def with_threshold(estimator: Any, threshold: float | None, positive: Any) -> Any:
    """A fitted classifier that predicts the positive class from this probability up."""
    if threshold is None:
        return estimator
    wrapper = FixedThresholdClassifier(
        estimator, threshold=threshold, pos_label=positive, response_method="predict_proba"
    )
    wrapper.estimator_ = estimator
    if hasattr(estimator, "feature_names_in_"):
        wrapper.feature_names_in_ = estimator.feature_names_in_
    return wrapper


def _with_transform(estimator: Any, candidate: Candidate) -> Any:
    if candidate.target_transform is None:
        return estimator
    forward, back = TRANSFORMS[candidate.target_transform]
    # Frozen, the estimator keeps its fit while the wrapper sets itself up.
    wrapper = TransformedTargetRegressor(
        FrozenEstimator(estimator), func=forward, inverse_func=back
    )
    wrapper.fit(np.ones((2, 1)), np.ones(2))
    wrapper.regressor = wrapper.regressor_ = estimator
    if may_run_own_code(last_step(estimator)):
        # The wrapper needs an array, and not a Series or a list. A vote of one model gives that.
        wrapper.regressor_ = VotingRegressor([("model", estimator)])
        wrapper.regressor_.estimators_ = [estimator]
    return wrapper
