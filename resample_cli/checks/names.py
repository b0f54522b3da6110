"""Names of models, files and columns that contradict the parts which they were given."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from resample_cli.gates.binding import RuledModel
from resample_cli.metrics import METRICS
from resample_cli.metrics.items import Value
from resample_cli.metrics.registry import canonical
from resample_cli.options.arguments import split_label
from resample_cli.records import Finding, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# What teams call the model that is to be shipped.
_NEW = ("new", "candidate", "challenger", "proposed")
# And the model that it is to replace.
_OLD = ("old", "previous", "baseline", "prod", "production", "champion", "incumbent")
# What git calls those two.
_CHANGES, _BASES = ("pr", "mr", "branch", "head"), ("main", "master", "base")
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
    r"|refus(ed|als?)|jailbr(eak|oken)|attack_success|unsafe|harmful|violations?)"
    r"(_(usd|ms|s|seconds|rate|score))?"
)


def is_named_new(model: str) -> bool:
    return model.casefold() in _NEW


def _is_named_old(model: str) -> bool:
    """Also as `p_old` and `prod-model` are."""
    words = set(re.split("[-_ ]", model.casefold()))
    return not words.isdisjoint(_OLD) and words.isdisjoint(_NEW)


def _unjudged_new(rules: Sequence[Rule], models: Sequence[RuledModel]) -> Iterator[Finding]:
    subjects = {rule.subject for rule in rules}
    is_only_old = all(_is_named_old(name or "") for name in subjects)
    # By themselves, `main` and `pr` could mean other things.
    is_only_base = is_only_old or all((name or "").casefold() in _BASES for name in subjects)
    for model in models:
        may_be_new = not model.is_constant and not _is_named_old(model.name)
        is_new = is_named_new(model.name) or (is_only_old and may_be_new)
        is_new |= is_only_base and model.name.casefold() in _CHANGES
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


def unjudged_model_stops(rules: Sequence[Rule], models: Sequence[RuledModel]) -> list[Finding]:
    return [*_unjudged_new(rules, models), *_unused_pins(rules, models), *_asked_of_old_only(rules)]
