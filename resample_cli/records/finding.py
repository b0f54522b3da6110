"""What a check found, and whether the user has accepted that."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from resample_cli.errors import InputError
from resample_cli.records.rule import Rule
from resample_cli.report import CODES, Code, Level, Notice
from resample_cli.text.phrases import folded, quoted, suggestion

# Options by their names, as in {"group": "patient"}.
Advice = Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    code: Code
    # The evidence and, unless there is `advice` or a `remedy`, what to do.
    message: str
    # Sets of options that would mend it. The first that this run accepts ends the message.
    advice: Sequence[Advice] = ()
    # What to do in words, where the run accepts none of the advice.
    remedy: str = ""
    # Its subject. No models or metrics means all of them, and so does None for the rules.
    column: str | None = None
    models: Collection[str] = ()
    metrics: Collection[str] = ()
    rules: Collection[Rule] | None = None
    # Whether it says that its models are alike, and not that one of them is at fault.
    is_between_models: bool = False
    # Whether it flatters all models alike, so that a rule on two of them still holds.
    is_only_for_bounds: bool = False
    # Whether it makes its model look worse, so that only a model held against it is flattered.
    is_only_for_baselines: bool = False
    # Whether the evidence falls short of the code's own level.
    is_only_a_note: bool = False
    # The fixed bounds that make it a note. One of them must pass for that to hold.
    lifted_by: Collection[Rule] = ()

    @property
    def level(self) -> Level:
        return "note" if self.is_only_a_note else self.code.level

    @property
    def accepting_flag(self) -> str:
        word = str(self.code) if self.column is None else f"{self.code}:{self.column}"
        return f"--ignore {shlex.quote(word)}"

    @property
    def text(self) -> str:
        return f"{self.message} {self.remedy}".strip()

    def concerns(self, rule: Rule) -> bool:
        """Whether the rule rests on this finding's subject."""
        if self.rules is not None:
            return rule in self.rules
        if self.is_only_for_bounds and rule.is_of_two_models:
            return False
        if self.is_only_for_baselines and rule.subject in self.models:
            return False
        is_of_a_model = not self.models or any(term.model in self.models for term in rule.terms)
        return is_of_a_model and (not self.metrics or rule.left.measure in self.metrics)

    def renamed(self, names: Mapping[str, str]) -> "Finding":
        """The same finding, for models that have been given other names."""
        return replace(self, models=[names.get(model, model) for model in self.models])

    def notice(self) -> Notice:
        return Notice(
            code=str(self.code),
            level=self.level,
            message=self.text,
            column=self.column,
            models=list(self.models),
            metrics=list(self.metrics),
        )


@dataclass(frozen=True)
class Acceptance:
    """The values of --ignore and of the specs' `ignore`: each CODE, or CODE:COLUMN."""

    entries: Sequence[str]

    def accepts(self, finding: Finding) -> bool:
        for code, colon, column in (entry.partition(":") for entry in self.entries):
            is_its_column = finding.column is not None and folded(column) == folded(finding.column)
            if code.strip() == str(finding.code) and (not colon or is_its_column):
                return True
        return False

    def open(self, findings: Iterable[Finding], level: Level) -> list[Finding]:
        """The findings of this level that are not accepted."""
        return [one for one in findings if one.level == level and not self.accepts(one)]

    def remarks(self) -> list[str]:
        """One for each code that does not exist."""
        codes = dict.fromkeys(entry.partition(":")[0].strip() for entry in self.entries)
        return [
            f"There is no warning {quoted(code)} to ignore. {suggestion(code, CODES)}"
            for code in codes
            if code not in CODES
        ]

    def stop_at(self, findings: Iterable[Finding]) -> None:
        """End the run if a stop is among these."""
        stops = self.open(findings, "stop")
        if stops:
            problems = dict.fromkeys(f"[{one.code}] {one.text}" for one in stops)
            flags = " ".join(dict.fromkeys(one.accepting_flag for one in stops))
            remedy = " ".join([f"To go on all the same, add {flags}.", *self.remarks()])
            raise InputError("\n".join(problems), remedy)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, and none that another says with more evidence."""
    merged: dict[tuple[Code, Level, str], Finding] = {}
    for finding in findings:
        key = finding.code, finding.level, finding.column or finding.message
        merged[key] = _joined(merged[key], finding) if key in merged else finding
    kept = list(merged.values())
    return [one for one in kept if not any(_says_more(other, one) for other in kept)]


def _joined(first: Finding, second: Finding) -> Finding:
    """The first, about the subjects of both."""
    models = [*first.models, *second.models] if first.models and second.models else []
    rules = None if first.rules is None or second.rules is None else [*first.rules, *second.rules]
    return replace(first, models=list(dict.fromkeys(models)), rules=rules)


def _says_more(one: Finding, other: Finding) -> bool:
    """A doubt replaces its own note, and a named column explains its models' vaguer finding."""
    if one.code is not other.code or set(one.metrics) != set(other.metrics):
        return False
    if (one.level, other.level) == ("doubt", "note"):
        return one.column == other.column
    names_the_cause = one.column is not None and other.column is None and one.level == other.level
    return names_the_cause and bool(other.models) and set(other.models) <= set(one.models)
