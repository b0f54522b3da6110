"""Rules and metrics that cannot mean what they say, or that rest on a guess."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from resample_cli.gates.binding import RuledModel, range_of
from resample_cli.gates.syntax import with_operator_reversed, with_sides_swapped
from resample_cli.metrics import METRICS, Metric
from resample_cli.metrics.items import Value
from resample_cli.metrics.registry import canonical
from resample_cli.options.arguments import split_label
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
# What teams call the model that is to be shipped.
_NEW = ("new", "candidate", "challenger", "proposed")
# And the model that it is to replace.
_OLD = ("old", "previous", "baseline", "prod", "production", "champion", "incumbent")
# And a fixed release that each change is held against.
_PINS = ("release", "pin", "pinned")
_PREDICTION = re.compile(r"(?i)\.?(y_?)?(pred(icted|ictions?)?|hat|forecast)(_\w+)?")
_OF_A_MODEL = re.compile(r"(?i)(\w+_)?pred(icted|ictions?)?(_\w+)?")
_TRUTH = re.compile(r"(?i)y|(y_?)?(true|truth|test|actuals?|observed|labels?|target|gold)")
_GAINS = ("accuracy", "acc", "auc", "roc_auc", "f1", "precision", "recall", "r2")
# Beside the metrics that are better low: what else evaluations count, with a unit after it.
_LOSS = re.compile(
    r"((?!(no|not|non)_)\w+_)?(loss|wer|cer|perplexity|ppl|cost|price|latency|duration|(total|working)_time|toxic(ity)?"
    r"|hallucinat(ed|ion|ions)|fail(ed|ure|ures)|wrong|incorrect|errors"
    r"|brier|ece|eer|ter|fid|nll|bpb|bits_per_(byte|char|character)"
    r"|jailbr(eak|oken)|unsafe|harmful|violations?)(_(usd|ms|s|seconds|rate|score))?"
)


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
    findings += [*_unjudged_new(rules, models), *_unused_pins(rules, models)]
    findings += [*_asked_of_old_only(rules), *_of_one_subgroup(rules, dataset)]
    return [*findings, *_default_thresholds(metrics, models), *_missing_targets(rules, dataset)]


def is_named_new(model: str) -> bool:
    return model.casefold() in _NEW


def _unjudged_new(rules: Sequence[Rule], models: Sequence[RuledModel]) -> Iterator[Finding]:
    subjects = {rule.subject for rule in rules}
    is_only_old = all((name or "").casefold() in _OLD for name in subjects)
    for model in models:
        may_be_new = not model.is_constant and model.name.casefold() not in _OLD
        is_new = is_named_new(model.name) or (is_only_old and may_be_new)
        if rules and is_new and model.name not in subjects:
            yield Finding(
                Code.UNPAIRED_MODEL,
                f"No rule judges {quoted(model.name)}, so the run would pass whatever that model "
                "does. Add a rule that has it on the left.",
            )


def _asked_of_old_only(rules: Sequence[Rule]) -> Iterator[Finding]:
    """A bound on the baseline is a fair check of it, if the new model is judged on that too."""
    judged = {(rule.subject, replace(term, model=None)) for rule in rules for term in rule.terms}
    for new in dict.fromkeys(filter(is_named_new, (rule.subject or "" for rule in rules))):
        for rule in rules:
            is_of_old = (rule.subject or "").casefold() in _OLD and not rule.is_of_two_models
            if is_of_old and (new, replace(rule.left, model=None)) not in judged:
                yield Finding(
                    Code.UNPAIRED_MODEL,
                    f"The rule {quoted(rule.text)} judges {quoted(rule.subject)}, and no rule asks "
                    f"that of {quoted(new)}. Name `{new}` in it, or add such a rule.",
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


def _unused_pins(rules: Sequence[Rule], models: Sequence[RuledModel]) -> Iterator[Finding]:
    compared = {term.model for rule in rules if rule.is_of_two_models for term in rule.terms}
    for model in models:
        if compared and model.name.casefold() in _PINS and model.name not in compared:
            yield unused_pin(model.name)


def unused_pin(name: str) -> Finding:
    return Finding(
        Code.UNPAIRED_MODEL,
        f"No rule holds `new` against {quoted(name)}, so a loss since then would pass. "
        f"Repeat the rule on `old`, with `{name}` in its place.",
    )


def swapped_files(arguments: Sequence[Any]) -> Iterator[Finding]:
    labelled = {label: str(source) for label, source in map(split_label, arguments) if label}
    return swapped_sides(labelled)


def swapped_sides(own: Mapping[str, str]) -> Iterator[Finding]:
    """`own` has what each side is called by itself, as by its path or by a column."""
    old, new = (set(re.findall("[a-z]+", own.get(side, "").casefold())) for side in ("old", "new"))
    if (old - new) & {*_NEW, "pr"} and (new - old) & {*_OLD, "main", "master"}:
        yield Finding(
            Code.BACKWARD_RULE,
            f"`old` is {quoted(own['old'])} and `new` is {quoted(own['new'])}, so the sides seem "
            "to be swapped.",
        )


def swapped_columns(target: str, predictions: Sequence[str]) -> Iterator[Finding]:
    for name in predictions:
        if _PREDICTION.fullmatch(target) and _TRUTH.fullmatch(name):
            yield Finding(
                Code.BACKWARD_RULE,
                f"The truth is {quoted(target)} and the prediction is {quoted(name)}, so the "
                "columns seem to be swapped.",
            )


def predicted_target_stops(target: str | None, columns: Sequence[str]) -> Iterator[Finding]:
    """Two models may agree far more often than either is right."""
    truth = next(filter(_TRUTH.fullmatch, columns), None)
    if target and truth and _OF_A_MODEL.fullmatch(target):
        yield Finding(
            Code.BACKWARD_RULE,
            f"The target {quoted(target)} is named like a prediction, and {quoted(truth)} like "
            f"the truth. Use --target {quoted(truth)}.",
            column=target,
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


def assumed_direction(values: Sequence[Value]) -> Iterator[Finding]:
    """Scores made elsewhere count as better when higher, which is wrong for a column of losses."""
    for column, sign, _ in values:
        words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", column).lower())
        endings = (canonical("_".join(words[start:])) for start in range(len(words)))
        is_loss = _LOSS.fullmatch("_".join(words)) or any(
            not METRICS[name].higher_is_better for name in endings if name in METRICS
        )
        if is_loss and sign < 0 and "neg" in words:
            yield Finding(
                Code.BACKWARD_RULE,
                f"{quoted(column)} is the name of a negated loss, which is better when higher. "
                "Do not declare that lower is better.",
                column=column,
            )
        elif sign < 0 and "_".join(words) in _GAINS:
            yield Finding(
                Code.BACKWARD_RULE,
                f"{quoted(column)} is better when higher. Do not declare that lower is better.",
                column=column,
            )
        elif is_loss and not sign and "neg" not in words:
            yield Finding(
                Code.BACKWARD_RULE,
                f"{quoted(column)} is the name of a loss, but higher scores would count as better. "
                f"Add --lower-is-better or, if it is a --value, write {quoted(f'{column}:lower')}.",
                column=column,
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
    return (
        f"The rule {quoted(rule.text)} passes where {quoted(rule.subject)} is worse, {fault}. "
        f"Reverse the operator, as in {reversed_rule}, or swap the sides, as in "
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
    if rule.factor != 1:
        return "it compares a model with itself" if rule.right == rule.left else None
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
    if rule.right is not None and slack >= highest - lowest:
        return extent
    if rule.left.gap is None and _allows_a_useless_model(rule, slack, metric):
        return f"even a useless model has a {name} of {metric.useless:g}"
    end = lowest if ">" in rule.operator else highest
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
    """Shared code hides a change only from a rule on two models. A fixed bound makes up for it."""
    bounded = {rule.subject for rule in rules if rule.is_fixed_bound}
    for finding in findings:
        if finding.code is not Code.SHARED_CODE or not rules:
            yield finding
            continue
        # Two baselines may well be alike, as `old` and a pin are just after a release.
        if finding.is_between_models and all(rule.subject not in finding.models for rule in rules):
            continue
        blind = [
            rule
            for rule in rules
            if rule.is_of_two_models and rule.subject not in bounded and finding.concerns(rule)
        ]
        yield replace(finding, rules=blind, is_only_a_note=not blind)
