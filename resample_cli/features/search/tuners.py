"""The two ways to tune: inside each training part, or on the outer splits themselves."""

from resample_cli.engine.tuning.simplicity import require_order
from resample_cli.engine.tuning.tuner import Tuner
from resample_cli.errors import InputError
from resample_cli.steps.study import Study
from resample_cli.text.phrases import quoted

_INNER_OPTIONS = ("inner_folds", "validation_size")


def inner_tuner(study: Study) -> Tuner | None:
    """The tuner that searches inside each training part. None if no model has a search."""
    if not _has_searches(study):
        return None
    splits, rule, metric = study.options.splits, study.options.tuning.select, study.metrics[0]
    size = study.planner.validation_size
    if splits.given("validation_size"):
        splits.refuse(("inner_folds",), "--validation-size replaces the inner folds")
    if size is not None and rule == "one-se":
        raise InputError(
            "--select one-se needs inner folds: one validation split has no standard error.",
            "Give --inner-folds instead of --validation-size, or --select best.",
        )
    description = f"{_rule_in_words(study)} on {splits.inner_folds} inner folds"
    if size is not None:
        description = f"the best {metric.name} on one validation split of size {size}"
    key = [metric.name, metric.sign, metric.reads, metric.key, size, rule]
    key += [splits.inner_folds, splits.no_stratify, splits.gap, splits.horizon, splits.window]
    return Tuner(metric, rule, study.planner.inner, description, repr(key))


def outer_tuner(study: Study) -> Tuner | None:
    """The tuner of `cv`, which has no inner folds. None if no model has a search."""
    if not _has_searches(study):
        return None
    reason = "`cv` scores every candidate on its own folds"
    study.options.splits.refuse(
        _INNER_OPTIONS, reason, "Use `resample nested` to tune inside them."
    )
    description = f"{_rule_in_words(study)} over the splits"
    if study.options.tuning.method == "bbc":
        description += ", with its score corrected for that choice by the bootstrap"
    return Tuner(study.metrics[0], study.options.tuning.select, None, description)


def _has_searches(study: Study) -> bool:
    """Whether any model has a search. Refuses a search that the metric or the rule cannot tune."""
    if not study.searched:
        study.options.refuse((*_INNER_OPTIONS, "select"), "no model has a search")
        return False
    metric = study.metrics[0]
    metric.require_direction("choose among the candidates of a search")
    for model in study.searched:
        thresholds = {candidate.threshold for candidate in model.candidates}
        if len(thresholds) > 1 and metric.reads != "labels":
            raise InputError(
                f"{quoted(model.name)} searches for a threshold, but {metric.name}, the first "
                "metric, is the same at every threshold.",
                "Put a metric of the labels first, such as f1 or balanced_accuracy.",
            )
        if study.options.tuning.select == "one-se":
            require_order(model)
    return True


def _rule_in_words(study: Study) -> str:
    best = f"the best mean {study.metrics[0].name}"
    if study.options.tuning.select == "one-se":
        return f"the simplest within one standard error of {best}"
    return best
