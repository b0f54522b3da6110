"""Which of the ways to make fewer fits a run allows, and the advice to use them."""

from resample_cli import limits
from resample_cli.options.values import FIVE_BY_TWO
from resample_cli.steps.schedule import Schedule, numbers_per_prediction
from resample_cli.steps.study import Study

# From so many fits up, a dry run gives the advice.
MANY_FITS = 100
# From so many fits times rows up, it is given before the first fit shows how long they take.
SURELY_LONG = 10_000_000


def obstacle_to_stopping(study: Study, schedule: Schedule) -> str | None:
    """Why --repeats auto cannot stop this run early, or None if it can."""
    options = study.options
    if options.output.predictions is not None:
        return "--predictions must hold every split"
    if options.diagnosis.permutations is not None:
        return "--permutations needs a number of splits that does not depend on the labels"
    if len(schedule.plans) > 1 or options.comparison.test in FIVE_BY_TWO:
        return "this interval or test needs every split"
    plan = schedule.design.plan
    if not plan.is_k_fold or plan.repeat_count == 1:
        return "this plan has only one repeat"
    return None


def advice_on_speed(study: Study, schedule: Schedule) -> str:
    """The options that would shorten a default run, and that it would accept. Empty if none."""
    options, ways = study.options, []
    is_default = options.tuning.origin("method") == "default" and schedule.tunes_inside
    in_the_way = options.given("inner_folds", "validation_size", "permutations", "interval")
    if "method" in study.offered and is_default and not in_the_way and study.dataset.time is None:
        count = schedule.design.folds * (options.splits.repeat_count or 1)
        fits = count * sum(len(model.candidates) for model in study.to_fit)
        kept = fits * schedule.design.plan.test_size * numbers_per_prediction(study)
        if kept <= limits.PREDICTIONS:
            ways.append(f"--method bbc makes {fits:,} fits in place of {schedule.fit_count:,}")
    is_default = options.splits.repeats is None and not {"sizes", "slices"} & {*study.offered}
    if is_default and obstacle_to_stopping(study, schedule) is None:
        goal = "the rules are clearly decided" if study.rules else "the intervals hardly move"
        ways.append(f"--repeats auto stops once {goal}")
    return f"To shorten this run: {'; or '.join(ways)}." if ways else ""
