"""A doubt blocks each rule that it concerns, unless that rule fails anyway."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from resample_cli.records import Finding, Rule
from resample_cli.report import Gate
from resample_cli.text.phrases import counted, quoted

# A gate's reason gives at most this many doubts in full.
SHOWN_DOUBTS = 3


def with_doubts(
    gates: Sequence[Gate], rules: Sequence[Rule], doubts: Sequence[Finding]
) -> list[Gate]:
    """`gates` has the judgement of each rule by its numbers alone."""
    uses = Counter(rule.text for rule in rules)
    return [
        _blocked(gate, [one for one in doubts if one.concerns(rule)], uses[rule.text] > 1)
        for gate, rule in zip(gates, rules, strict=True)
    ]


def weighed_by_bounds(
    findings: Sequence[Finding], rules: Sequence[Rule], weak: Mapping[Rule, str]
) -> Iterator[Finding]:
    """A fixed bound makes up for a poor comparison. `weak` says of some why they do not."""
    bounds = [rule for rule in rules if rule not in weak]
    for finding in findings:
        if finding.lifted_by and not any(one in bounds for one in finding.lifted_by):
            yield _despite(replace(finding, is_only_a_note=False), finding.lifted_by, weak)
        else:
            yield finding


def _despite(finding: Finding, bounds: Collection[Rule], weak: Mapping[Rule, str]) -> Finding:
    """Its remedy may be a fixed bound, so say why the one that is there does not count."""
    if (bound := next(iter(bounds), None)) is None:
        return finding
    reason = f"The bound {quoted(bound.text)} does not count, since {weak[bound]}."
    return replace(finding, remedy=f"{finding.remedy} {reason}".strip())


def _blocked(gate: Gate, doubts: Sequence[Finding], is_one_of_several: bool) -> Gate:
    if not doubts or gate.outcome == "fail":
        return gate
    sentences = [f"{one.text} To accept: {one.accepting_flag}" for one in doubts[:SHOWN_DOUBTS]]
    if len(doubts) > 1:
        sentences = [f"({number}) {text}" for number, text in enumerate(sentences, 1)]
    if len(doubts) > SHOWN_DOUBTS:
        sentences.append(f"(The JSON lists {counted(len(doubts) - SHOWN_DOUBTS, 'more doubt')}.)")
    reason = evidence = " ".join(sentences)
    if is_one_of_several:
        reason = f"For {', '.join(filter(None, [gate.model, gate.subgroup]))}: {reason}"
    codes = list(dict.fromkeys(str(one.code) for one in doubts))
    return Gate(
        rule=gate.rule,
        model=gate.model,
        outcome="blocked",
        reason=reason,
        metric=gate.metric,
        measured=gate.measured,
        figure=evidence,
        advice=f"Mend the cause, or accept it if it is harmless: see `resample help {codes[0]}`.",
        blocked_by=codes,
        against=gate.against,
        subgroup=gate.subgroup,
    )
