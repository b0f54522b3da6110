"""Rules that a constant guess would meet, so that passing them shows nothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.checks.constant_guess import chance_of, constant_outcomes, why_no_better
from resample_cli.errors import InputError
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.inference.subgroups import why_too_small
from resample_cli.metrics import METRICS, Metric
from resample_cli.metrics.queries import grades_of
from resample_cli.records import Finding, Rule, Target, Term
from resample_cli.records.target import UNBALANCED
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A bound of so many times the loss of a constant guess is meant for another unit.
OTHER_UNIT = 20
# A score is far off at so many times the distance from its ideal that a bound allows.
FAR_OFF = 5


def _is_accuracy(metric: Metric) -> bool:
    return metric.counts_right_rows and metric.task == "classification"


def accuracy_notes(target: Target, metrics: Sequence[Metric]) -> Iterator[Finding]:
    name, share = target.largest_class()
    if _is_accuracy(metrics[0]) and share >= UNBALANCED:
        yield Finding(
            Code.UNBALANCED_ACCURACY,
            f"{_share_phrase(target, share)} {quoted(name)}, so always saying so has an accuracy "
            f"of {share:.3f}.",
            remedy="Put balanced_accuracy or roc_auc first.",
            is_only_a_note=True,
        )


def loose_rule_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A loose rule is doubted where one class has most rows, or the model is no better itself."""
    target = board.design.dataset.target
    yield from _negative_baseline_stops(board, rules)
    if not target.exists:
        yield from _all_wrong_doubts(board, rules)
        return
    if target.classes is None and np.ptp(target.values) == 0:
        if ranked := [rule for rule in rules if _evaluation(board, rule).metric.has_whole_units]:
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                "Every document has the same grade, so any order of them is perfect.",
                remedy="Add the documents that are not relevant, with the grade 0.",
                rules=ranked,
            )
        return
    # With --against, a spec's baseline is held against its own earlier self.
    rules = [rule for rule in rules if not _is_of_two_baselines(rule, board)]
    for name in board.held_outs:
        own = [rule for rule in rules if rule.subject == name]
        unbalanced = list(_unbalanced_doubts(board, own))
        yield from unbalanced or _no_better_doubts(board, name, own)
        yield from _other_unit_doubts(board, name, own)
        yield from _boundless_interval_doubts(board, name, own)
        yield from _open_side_stops(board, name, own)


def loose_bounds(board: Scoreboard, rules: Sequence[Rule]) -> list[Rule]:
    """The fixed bounds beside a comparison, where one constant guess meets all those of a model."""
    if not board.design.dataset.target.exists:
        return []
    compared = {rule.subject for rule in rules if rule.is_of_two_models}
    found = []
    for name in compared.intersection(board.held_outs):
        bounds = [rule for rule in rules if rule.is_fixed_bound and rule.subject == name]
        if _are_met_by_a_constant(board, bounds):
            found += bounds
    return found


def _are_met_by_a_constant(board: Scoreboard, rules: Sequence[Rule]) -> bool:
    guesses = range(len(board.design.dataset.target.class_names)) or [None]
    return any(all(_is_met(board, rule, guess) for rule in rules) for guess in guesses)


def _all_wrong_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """Marks that are all 0, as from a broken grader, are no worse than other such marks."""
    for rule in rules:
        if rule.is_of_two_models and _own_term(rule).subgroup is None:
            own = _evaluation(board, rule)
            if own.metric.higher_is_better and own.shown.estimate == own.metric.lowest == 0:
                yield Finding(
                    Code.NO_BETTER_THAN_CONSTANT,
                    f"{quoted(rule.subject)} has the mark 0 on every item, which no answer at all "
                    "would get too.",
                    remedy="Check how the marks were made.",
                    rules=[rule],
                )


def _unbalanced_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """One for each of a model's rules that always predicting the largest class would meet.

    A rule on recall, say, may be meant to go with another. So unless it is on accuracy, the
    constant must also meet every other rule on its model.
    """
    met = {
        rule: _met_by_largest_class(board, rule)
        for rule in filter(_is_of_one_score, rules)
        # A subgroup that is too small cannot pass anyway.
        if rule.left.subgroup is None or not why_too_small(_evaluation(board, rule))
    }
    # A rule on each class by itself is one that no constant meets.
    target = board.design.dataset.target.name
    if any(rule.is_of_every_subgroup and rule.left.column == target for rule in met):
        return
    for rule, evidence in met.items():
        if evidence and (all(met.values()) or _is_accuracy(_evaluation(board, rule).metric)):
            yield Finding(
                Code.UNBALANCED_ACCURACY,
                f"{evidence}, so always saying so would meet {quoted(rule.text)}.",
                remedy="Gate rows that have every class."
                if _are_of_one_class(board, [rule])
                else "Gate balanced_accuracy or roc_auc instead.",
                rules=[rule],
            )


def _no_better_doubts(board: Scoreboard, name: str, rules: Sequence[Rule]) -> Iterator[Finding]:
    target, held_out = board.design.dataset.target, board.held_outs[name]
    # A constant has no gap between subgroups.
    scored = [rule for rule in rules if _is_of_one_score(rule)]
    if not rules or not _are_met_by_a_constant(board, scored):
        return
    metrics = [_evaluation(board, rule).metric for rule in scored]
    if _are_of_one_class(board, scored):
        yield Finding(
            Code.NO_BETTER_THAN_CONSTANT,
            f"The rules on {quoted(name)} are on rows of one class, so a constant would meet them.",
            remedy="Add a rule on rows of every class.",
            models=[name],
            rules=rules,
        )
        return
    fair = [METRICS[target.fair_metric]]
    if metrics and all(metric.has_whole_units for metric in metrics):
        fair = metrics
        if grades_of(target, target.values).min() > 0:
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                "No document has the grade 0, so even a random order would meet the rules on "
                f"{quoted(name)}.",
                remedy="Add the documents that are not relevant, or count the grades from 0.",
                models=[name],
                rules=rules,
            )
            return
    elif target.classes is None:
        # A regression may aim at the mean, the median or its own loss, and any of them will do.
        fair = [*(m for m in metrics if not m.function and m.ideal is None), *fair, METRICS["mae"]]
    elif metrics and all(metric.reads != "labels" for metric in metrics):
        fair = [METRICS["roc_auc"]]
    evidence = [why_no_better(held_out, metric) for metric in fair]
    if all(evidence):
        yield Finding(
            Code.NO_BETTER_THAN_CONSTANT,
            f"The rules on {quoted(name)} are so loose that a constant would meet them. The "
            f"model {evidence[0]}",
            remedy=f"Add a rule that a constant fails{_to_beat(board, scored)}.",
            models=[name],
            rules=rules,
        )


def _are_of_one_class(board: Scoreboard, rules: Sequence[Rule]) -> bool:
    """Whether all are on subgroups, whose rows together have one class."""
    target = board.design.dataset.target
    if target.classes is None or not rules or any(rule.left.subgroup is None for rule in rules):
        return False
    rows = np.concatenate([_evaluation(board, rule).held_out.distinct_rows for rule in rules])
    return len(np.unique(target.values[rows])) == 1


def _to_beat(board: Scoreboard, rules: Sequence[Rule]) -> str:
    """A constant that knows the tested values does better than one from the training rows."""
    chance = chance_of(board) if board.design.dataset.target.classes is None else {}
    names = [one.left.measure for one in rules if one.is_fixed_bound and not one.left.subgroup]
    said = (
        f": one that knew the tested values would have {name} {chance[name]:.3g}"
        for name in names
        if name in chance
    )
    return next(said, "")


def _other_unit_doubts(board: Scoreboard, name: str, rules: Sequence[Rule]) -> Iterator[Finding]:
    """As a bound in dollars is, on a target that holds their logarithm."""
    for rule in (rule for rule in rules if rule.is_fixed_bound and "<" in rule.operator):
        own = _evaluation(board, rule)
        metric, tested = own.metric, own.held_out.predictions.outcomes
        if tested.class_count or metric.scale != "loss" or metric.function or metric.needs_bounds:
            continue
        rows = board.held_outs[name].distinct_rows
        guessed = metric.score(constant_outcomes(tested, rows, metric)) if len(tested) else 0
        # A squared loss grows by the square of the factor between two units.
        if 0 < OTHER_UNIT ** (2 if metric.name == "mse" else 1) * guessed < rule.bound:
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                f"{quoted(rule.text)} allows {rule.bound / guessed:,.0f} times the {metric.name} "
                f"of a constant guess, which is {guessed:.3g}.",
                remedy="Write the bound in the unit of the target.",
                models=[name],
                rules=[rule],
            )


def _boundless_interval_doubts(
    board: Scoreboard, name: str, rules: Sequence[Rule]
) -> Iterator[Finding]:
    """Only a rule that limits the coverage from above, or the width, would fail such intervals."""
    tested = board.held_outs[name].predictions.outcomes
    of_bounds = [rule for rule in rules if _evaluation(board, rule).metric.needs_bounds]
    has_ceiling = any("<" in sign for rule in of_bounds for sign, _ in rule.sides)
    if not of_bounds or has_ceiling or tested.bounds is None:
        return
    (low, high), truth = np.median(tested.bounds, axis=0), tested.truth
    if low <= truth.min() and truth.max() <= high:
        yield Finding(
            Code.NO_BETTER_THAN_CONSTANT,
            f"A typical interval of {quoted(name)} is {low:.3g} to {high:.3g}, which holds every "
            "target that there is.",
            remedy="Add a rule on `width` or `winkler`.",
            models=[name],
            rules=of_bounds,
        )


def _open_side_stops(board: Scoreboard, name: str, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A metric that is best at a number needs two bounds, if the model errs on the other side."""
    bounds = [rule for rule in rules if rule.is_fixed_bound]
    for rule in bounds:
        own = _evaluation(board, rule)
        sides = {sign[0] for one in bounds if one.left == rule.left for sign, _ in one.sides}
        if (ideal := own.metric.ideal) is None or len(sides) > 1:
            continue
        allowed, off = rule.bound - ideal, own.shown.estimate - ideal
        is_lenient = (allowed > 0) == ("<" in sides)
        if is_lenient and allowed * off < 0 and abs(off) > FAR_OFF * abs(allowed):
            yield Finding(
                Code.VACUOUS_RULE,
                f"The {own.metric.name} of {quoted(name)} is {own.shown.estimate:,.4g}, and is "
                f"best at {ideal:g}. The rule {quoted(rule.text)} judges only the other side. "
                "Bound both sides.",
                column=own.metric.name,
            )


def _negative_baseline_stops(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """`new >= 1.1 * old` reads as 10% better. Below zero, it allows 10% worse."""
    for rule in rules:
        if rule.right is None or rule.right.model not in board.held_outs:
            continue
        asks_for_more = rule.factor > 1 if ">" in rule.operator else rule.factor < 1
        if asks_for_more and (score := board.score(rule.right).estimate or 0.0) < 0:
            yield Finding(
                Code.BACKWARD_RULE,
                f"The {rule.right.measure} on the right of {quoted(rule.text)} is negative, "
                f"{score:.3g}, so the factor {rule.factor:g} loosens the rule. Add or subtract a "
                "margin instead.",
            )


def _is_of_two_baselines(rule: Rule, board: Scoreboard) -> bool:
    return rule.is_of_two_models and all(term.model in board.constants for term in rule.terms)


def _own_term(rule: Rule) -> Term:
    return next(term for term in rule.terms if term.model == rule.subject)


def _evaluation(board: Scoreboard, rule: Rule) -> Evaluation:
    return board.evaluation(_own_term(rule))


def _is_of_one_score(rule: Rule) -> bool:
    return not _own_term(rule).gap and not rule.is_of_two_subgroups


def _met_by_largest_class(board: Scoreboard, rule: Rule) -> str | None:
    """The size of that class in words, if it is most of the rows and meets the rule."""
    target, own = board.design.dataset.target, _evaluation(board, rule)
    is_of_labels = own.metric.task == "classification" and own.metric.reads == "labels"
    if not is_of_labels or not len(own.held_out.distinct_rows):
        return None
    name, share = target.largest_class(own.held_out.distinct_rows)
    if share < UNBALANCED or not _is_met(board, rule, target.class_names.index(name)):
        return None
    return f"{_share_phrase(target, share)} {quoted(name)}"


def _share_phrase(target: Target, share: float) -> str:
    return f"{share:.1%} of the {'weight is of' if target.is_weighted else 'rows are'}"


def _is_met(board: Scoreboard, rule: Rule, label: int | None) -> bool:
    """Whether the rule holds for a constant that says this class, or else the best one value."""
    term, own = _own_term(rule), _evaluation(board, rule)
    if not len(own.held_out.distinct_rows) or own.metric.needs_bounds:
        return False
    outcomes = own.held_out.predictions.outcomes
    guessed = constant_outcomes(outcomes, own.held_out.distinct_rows, own.metric, label)
    try:
        scores: dict[Term, float | None] = {term: own.metric.score(guessed)}
    except InputError:
        # The user's function may well refuse constant predictions.
        return False
    for other in rule.terms:
        if other != term and other.model in board.held_outs:
            scores[other] = board.score(other).estimate
    return rule.holds([scores.get(one) for one in rule.terms])
