"""Rules and metrics that cannot mean what they say, or that rest on a guess."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.checks.names import unjudged_model_stops
from resample_cli.data.labels import label_key
from resample_cli.gates.binding import RuledModel, range_of
from resample_cli.gates.syntax import (
    read_from_the_right,
    with_operator_reversed,
    with_sides_swapped,
)
from resample_cli.metrics import METRICS, Metric
from resample_cli.records import Dataset, Finding, Floats, Rule, Target
from resample_cli.records.data import Subgroup
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# From this share up, the rarer class could be the other one in the next file.
NEARLY_HALF = 0.4
# The share of rows that may lack a target.
MISSING_TARGETS = 0.2
# A bound that allows so many times the loss of a useless model was meant as a percentage.
FAR_WORSE = 2
# Beyond these, a factor was meant as a margin, or as a percentage.
LEAST_FACTOR, MOST_FACTOR = 0.1, 50
# Marks whose median is this high are counts, grades or percentages, and no shares.
NO_SHARES = 3
# Each of these sees only one kind of error.
ONE_SIDED = ("precision", "recall", "specificity", "fpr", "fnr")


def rule_findings(
    rules: Sequence[Rule], metrics: Sequence[Metric], dataset: Dataset, models: Sequence[RuledModel]
) -> list[Finding]:
    """What can be said against the metrics, and against the rules once they are bound."""
    by_name = {metric.name: metric for metric in metrics}
    findings = [metric.caveat for metric in metrics if metric.caveat is not None]
    for rule in rules:
        metric = by_name.get(rule.left.measure)
        findings += form_findings(
            rule, metric, metric.sign if metric and metric.has_direction else 0
        )
        if metric is not None:
            findings += _guessed_positive(rule, metric, dataset.target, models)
    findings += [*unjudged_model_stops(rules, models), *_of_one_subgroup(rules, dataset)]
    return [*findings, *_default_thresholds(metrics, models), *_missing_targets(rules, dataset)]


def lost_rule_stops(rules: Sequence[Rule], blank_requires: Sequence[str]) -> Iterator[Finding]:
    """Rules that were commented out, or lost in a merge, leave a gate that always passes."""
    if blank_requires and not rules:
        yield Finding(
            Code.VACUOUS_RULE,
            f"`require:` has no rule under it ({blank_requires[0]}), so any model would pass. Add "
            "a rule or, for no gate, write `require: []`.",
        )


def _of_one_subgroup(rules: Sequence[Rule], dataset: Dataset) -> Iterator[Finding]:
    """A join may have left the column blank, and then * stands for all rows together."""
    for rule in rules:
        name = rule.left.column
        if not rule.is_of_every_subgroup or name is None:
            continue
        # Subgroups that have no targets are the doubt `missing-targets`.
        lacking = (one[1] for one in dataset.tested_without_target if one and one[0] == name)
        if len({*dataset.subgroups[name].occurring, *lacking}) == 1:
            yield Finding(
                Code.VACUOUS_RULE,
                f"The rule {quoted(rule.text)} judges no subgroup apart: {quoted(name)} is "
                f"{quoted(dataset.subgroups[name].occurring[0])} in every row. Fill the column in, "
                "or name that one value in the rule.",
                column=name,
            )


def form_findings(rule: Rule, metric: Metric | None, sign: int) -> Iterator[Finding]:
    """`sign` is 1 where higher is better, −1 where lower is, and 0 where that is not known."""
    if (reason := _why_vacuous(rule, metric)) is not None:
        yield Finding(
            Code.VACUOUS_RULE,
            f"The rule {quoted(rule.text)} judges nothing: {reason}. Tighten it; a share "
            "is written as 0.02, not as 2.",
        )
    elif sign and _asks_for(rule) == -sign:
        yield Finding(Code.BACKWARD_RULE, _backward_message(rule, sign))


def share_of_marks_stops(rule: Rule, marks: Floats) -> Iterator[Finding]:
    """A bound such as 0.8 asks nothing of marks from 1 to 5, or of percentages."""
    is_a_share = rule.is_fixed_bound and _asks_for(rule) > 0 and 0 < rule.bound < 1
    if is_a_share and marks.max() > 1 and (marks.min() >= 1 or np.median(marks) >= NO_SHARES):
        yield Finding(
            Code.VACUOUS_RULE,
            f"The rule {quoted(rule.text)} judges nothing: the marks run from {marks.min():g} to "
            f"{marks.max():g}. Write its bound on that scale.",
        )


def _asks_for(rule: Rule) -> int:
    """1 if the rule wants its subject's score high, −1 if low, and 0 if it has no such wish."""
    if rule.upper is not None or rule.left.gap is not None or rule.is_of_two_subgroups:
        return 0
    wants_left_high = ">" in rule.operator
    return 1 if wants_left_high == (rule.subject == rule.left.model) else -1


def _backward_message(rule: Rule, sign: int) -> str:
    direction = "higher" if sign > 0 else "lower"
    fault = f"but a {direction} {rule.left.measure} is better"
    reversed_rule = quoted(with_operator_reversed(rule.text), 200)
    if rule.right is None and rule.left.measure.startswith(("pass_at(", "pass_all(")):
        return (
            f"The rule {quoted(rule.text)} asks for few right tries. Of a loss, the tries with 0 "
            "are right. To limit the items with any wrong try, give pass_all a lower bound."
        )
    if rule.right is None:
        return (
            f"The rule {quoted(rule.text)} asks for a poor score, {fault}. Write {reversed_rule}."
        )
    passes = f"The rule {quoted(rule.text)} passes where {quoted(rule.subject)} is worse, {fault}."
    # Unless it names `new`, a rule judges whichever model is on the left.
    if replace(rule, left=rule.right, right=rule.left).subject != rule.subject:
        return (
            f"{passes} Reverse the operator, as in {reversed_rule}. Or, to judge "
            f"{quoted(rule.right.model)}, write {quoted(read_from_the_right(rule), 200)}."
        )
    return (
        f"{passes} Reverse the operator, as in {reversed_rule}, or swap the sides, as in "
        f"{quoted(with_sides_swapped(rule.text), 200)}. With a margin, one asks for a lead and the "
        "other allows a loss."
    )


def _guessed_positive(
    rule: Rule, metric: Metric, target: Target, models: Sequence[RuledModel]
) -> Iterator[Finding]:
    named = [model for model in models if model.name in (term.model for term in rule.terms)]
    depends = metric.rests_on_positive or any(model.rests_on_positive for model in named)
    if not depends or not target.is_positive_guessed or target.positive is None:
        return
    share = float(np.mean(target.values == target.positive))
    # Of documents, the irrelevant ones may well be the rarer.
    if share > NEARLY_HALF or metric.has_whole_units:
        guess, other = (
            quoted(target.class_names[c]) for c in (target.positive, 1 - target.positive)
        )
        yield Finding(
            Code.GUESSED_POSITIVE,
            f"The rules depend on which class is positive, and the labels do not say. {guess} "
            f"would be taken, but it has {share:.0%} of the rows, and the other may be meant. "
            f"Add --positive {guess} or --positive {other}.",
        )


def changed_positive_stops(
    rules: Sequence[Rule], metrics: Sequence[Metric], target: Target, earlier: Mapping[str, str]
) -> Iterator[Finding]:
    """`earlier` has the class that was positive for each baseline, in its file or its revision.

    A change that swaps the positive class also swaps the meaning of its own gate.
    """
    of_positive = {metric.name for metric in metrics if metric.rests_on_positive}
    now = target.positive_name
    if now is None or not any(rule.left.measure in of_positive for rule in rules):
        return
    for model, then in earlier.items():
        if label_key(then) != label_key(now):
            yield Finding(
                Code.GUESSED_POSITIVE,
                f"The positive class was {quoted(then)} for {quoted(model)}, and is now "
                f"{quoted(now)}, so the rules would judge another class. Add --positive "
                f"{quoted(then)} or --positive {quoted(now)}.",
            )
            return


def _default_thresholds(
    metrics: Sequence[Metric], models: Sequence[RuledModel]
) -> Iterator[Finding]:
    names = [metric.name for metric in metrics if metric.reads == "labels"]
    for model in models:
        if names and not model.gives_labels:
            yield Finding(
                Code.DEFAULT_THRESHOLD,
                f"{quoted(model.name)} has scores that are not probabilities, and "
                f"{listing(names, 3)} would need them cut into labels. Say where with --threshold "
                "or, in a spec, with `threshold`. Ranking metrics such as roc_auc need no cut.",
                models=[model.name],
            )


def _missing_targets(rules: Sequence[Rule], dataset: Dataset) -> Iterator[Finding]:
    """Of all the tested rows or, where those have enough, of each subgroup that a rule rests on."""
    for subgroup, (missing, rows, weight) in dataset.tested_without_target.items():
        concerned = (
            None if subgroup is None else [r for r in rules if _rests_on(r, subgroup, dataset)]
        )
        if max(missing / rows, weight) <= MISSING_TARGETS or concerned == []:
            continue
        where = "" if subgroup is None else f" where {'='.join(subgroup)}"
        share = f"{weight:.0%} of the weight" if weight else f"{missing / rows:.0%}"
        yield Finding(
            Code.MISSING_TARGETS,
            f"{missing:,} of the {rows:,} rows{where} ({share}) have no "
            f"{quoted(dataset.target.name)}, and were left out. The others may be the easy ones.",
            remedy="Fill in the targets, or use a period in which all are known.",
            column=dataset.target.name if subgroup is None else "=".join(subgroup),
            rules=concerned,
        )
        if subgroup is None:
            return


def _rests_on(rule: Rule, subgroup: Subgroup, dataset: Dataset) -> bool:
    assert subgroup is not None
    column, value = subgroup
    if rule.left.column != column:
        return False
    # A subgroup without any target has no rule of its own, although * stood for it too.
    is_lost = rule.is_of_every_subgroup and value not in dataset.subgroups[column].occurring
    return is_lost or any(term.gap is not None or term.subgroup == subgroup for term in rule.terms)


def _why_vacuous(rule: Rule, metric: Metric | None) -> str | None:
    is_loose = rule.factor <= LEAST_FACTOR if ">" in rule.operator else rule.factor >= MOST_FACTOR
    if is_loose:
        return f"it allows {rule.factor:g} times the other score"
    if rule.factor != 1 and rule.right == rule.left:
        return "it compares a model with itself"
    if rule.upper is not None:
        sides = (
            replace(rule, operator=sign, bound=bound, upper=None) for sign, bound in rule.sides
        )
        reasons = [_why_vacuous(side, metric) for side in sides]
        return reasons[0] if all(reasons) else None
    # How far the bound lies on the side that makes the rule easier.
    slack = -rule.bound if ">" in rule.operator else rule.bound
    allows_equal = "=" in rule.operator
    if rule.right == rule.left and (slack > 0 or (slack == 0 and allows_equal)):
        return "it compares a model with itself"
    if metric is None:
        return None
    name, lowest, highest = range_of(rule.left, metric)
    extent = f"{name} lies between {lowest:g} and {highest:g}"
    # How far the left side can lie on the wrong side of the right one.
    is_floor = ">" in rule.operator
    reach = rule.factor * highest - lowest if is_floor else highest - rule.factor * lowest
    if rule.right is not None and slack >= reach:
        return extent
    if rule.left.gap is None and _allows_a_useless_model(rule, slack, metric):
        return f"even a useless model has a {name} of {metric.useless:g}"
    end = lowest if is_floor else highest
    return extent if rule.right is None and allows_equal and rule.bound == end else None


def _allows_a_useless_model(rule: Rule, slack: float, metric: Metric) -> bool:
    """As a bound or a margin does that was written as a percentage."""
    if metric.useless is None:
        return False
    if rule.right is not None:
        best = metric.highest if metric.higher_is_better else metric.lowest
        return slack >= abs(best - metric.useless)
    return not metric.higher_is_better and slack >= FAR_WORSE * metric.useless


def weighed_by_rules(findings: Iterable[Finding], rules: Sequence[Rule]) -> Iterator[Finding]:
    """Shared code or a weakened baseline misleads only a rule on two models.

    A fixed bound makes up for that.
    """
    for finding in findings:
        if not (finding.code is Code.SHARED_CODE or finding.is_only_for_baselines) or not rules:
            yield finding
            continue
        # Two baselines may well be alike, as `old` and a pin are just after a release.
        if finding.is_between_models and all(rule.subject not in finding.models for rule in rules):
            continue
        relative = [rule for rule in rules if rule.is_of_two_models and finding.concerns(rule)]
        if blind := [rule for rule in relative if not any(_lifts(one, rule) for one in rules)]:
            yield replace(finding, rules=blind, is_only_a_note=False)
        else:
            bounds = [one for one in rules if any(_lifts(one, rule) for rule in relative)]
            yield replace(finding, rules=relative, is_only_a_note=True, lifted_by=bounds)


def _lifts(bound: Rule, relative: Rule) -> bool:
    """A broken model can meet a bound on its calibration, its latency or one kind of error."""
    is_overall = bound.left.measure in METRICS and bound.left.measure not in ONE_SIDED
    return bound.backs_up(relative) or (is_overall and bound.is_a_bound_for(relative))
