"""How much work a run would be, and the refusal of too much before any is done."""

from collections.abc import Sequence

from resample_cli.api.study import Study
from resample_cli.engine.task import Tuning
from resample_cli.errors import InputError
from resample_cli.inputs import limits
from resample_cli.records import Model
from resample_cli.splitting.planner import Planner


def check_size(study: Study, planner: Planner, least_splits: int, plans: int) -> None:
    """Before the splits are made, since making them takes time too."""
    settings, dataset = study.settings, study.dataset
    splits = repeats = settings.repeats or 1
    if least_splits and settings.folds == "loo":
        splits = len(dataset) if dataset.group is None else len(dataset.group.levels)
    elif least_splits:
        folds, repeats = planner.fold_counts(least_splits)
        splits = min(folds, len(dataset)) * repeats
    check_splits(plans * splits, plans * repeats * len(dataset) * len(study.entrants))


def check_splits(splits: int, predictions: int) -> None:
    if splits > limits.SPLITS or predictions > limits.PREDICTIONS:
        raise InputError(
            f"This plan has {splits:,} splits and would keep {predictions:,} predictions; the "
            f"limits are {limits.SPLITS:,} and {limits.PREDICTIONS:,}.",
            "Use fewer --repeats, --folds or --draws: beyond 25 splits, more add little.",
        )


def count_fits(
    models: Sequence[Model], splits: int, planner: Planner, tuning: Tuning | None
) -> int:
    """Each candidate counts as a fit, although some share one."""
    inner = 1 if planner.validation_size is not None else planner.settings.inner_folds
    if tuning is None:
        return splits * sum(len(model.candidates) for model in models)
    return splits * sum(1 + model.searched * inner * len(model.candidates) for model in models)


def check_fits(fits: int) -> int:
    if fits > limits.FITS:
        raise InputError(
            f"This run would take {fits:,} fits; the limit is {limits.FITS:,}.",
            "Sample a large search with `trials`, or use fewer --repeats, --folds or --draws.",
        )
    return fits
