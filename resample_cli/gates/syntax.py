"""The syntax of a gate's rule. A rule is parsed, never evaluated as code."""

import math
import re
from dataclasses import replace

from resample_cli import limits
from resample_cli.errors import InputError
from resample_cli.options.groups import GateOptions
from resample_cli.records import Rule, Term
from resample_cli.text.phrases import quoted

_QUOTED = r'"(?:[^"]|"")*"'
_PART = rf"(?:{_QUOTED}|[^\W\d][\w:]*+(?:@\d++)?(?:\s*\((?:{_QUOTED}|[^()\"])*+\))?)"
_TERM = re.compile(rf"\s*({_PART}(?:\.{_PART})*)(?:\s*\[((?:{_QUOTED}|[^\]\"])*)\])?")
_GAP = re.compile(
    rf"\s*((?:{_PART}\.)*)(?i:gap)\s*\(\s*({_PART}(?:\.{_PART})*)\s*,"
    rf"\s*({_QUOTED}|[^()\"]*[^()\"\s])\s*\)"
)
_SUBGROUP = re.compile(rf"\s*({_QUOTED}|[^=]+?)\s*={{1,2}}\s*(\S.*?)\s*", re.DOTALL)
_OPERATOR = re.compile(r"\s*(>=|<=|>|<|≥|≤)")
_DIGITS = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_THRESHOLD = re.compile(rf"\s*([-+]?{_DIGITS})\s*")
_OUTER = re.compile(rf"\s*([-+]?{_DIGITS}){_OPERATOR.pattern}")
_OTHER = re.compile(rf"(?:\s*({_DIGITS})\s*[*×])?")
_MIRRORED = str.maketrans("<>", "><")

_MARGIN = re.compile(rf"\s*(?:[*×]\s*({_DIGITS})\s*)?(?:([-+])\s*({_DIGITS})\s*)?")

_EXAMPLES = (
    "Write it like 'accuracy >= 0.8', 'forest.rmse <= 4.5', 'recall[sex=female] >= 0.7', "
    "'gap(recall, sex) <= 0.1', 'new.f1 >= old.f1 - 0.01', 'new.mae <= 1.02 * old.mae' or "
    "'0.8 <= oe_ratio <= 1.2'. A name that is not a plain word goes in double quotes."
)


def parse_rule(text: str, where: str) -> Rule:
    """Parse a rule's text. Its names are matched to the run later, by the Binder."""
    if len(text) > limits.RULE_LENGTH:
        raise InputError(f"A rule has at most {limits.RULE_LENGTH:,} characters.", _EXAMPLES, where)
    try:
        return _parse(text, where)
    except _Fault as fault:
        expected, position = fault.args
        rest = text[position:].strip()
        found = f"found {quoted(rest, 30)}" if rest else "the rule ends"
        raise InputError(
            f"The rule {quoted(text)} cannot be read: expected {expected}, but {found}.",
            _EXAMPLES,
            where,
        ) from None


class _Fault(Exception):
    """What was expected, and at which position."""


def _parse(text: str, where: str) -> Rule:
    outer = _OUTER.match(text)
    left = _match_term(text, outer.end() if outer else 0)
    if left is None:
        raise _Fault("a metric", 0)
    operator = _OPERATOR.match(text, left.end())
    if operator is None:
        raise _Fault(*(("a metric", 0) if outer else ("one of >=, >, <= and <", left.end())))
    rule = Rule(text.strip(), _term(left), _plain(operator[1]), None, 0.0, where)
    if threshold := _THRESHOLD.fullmatch(text, operator.end()):
        rule = replace(rule, bound=float(threshold[1]))
    elif outer is None and (other := _OTHER.match(text, operator.end())):
        rule = _with_other_side(rule, other)
    else:
        raise _Fault("a plain number such as 0.8, or another model's metric", operator.end())
    if outer is not None:
        rule = _two_sided(rule, _plain(outer[2]), float(outer[1]), operator.start())
    if not all(math.isfinite(number) for number in (rule.factor, *(b for _, b in rule.sides))):
        raise _Fault("a finite number", operator.end())
    return rule


def _with_other_side(rule: Rule, start: re.Match[str]) -> Rule:
    """`start` is the match of any factor before the other model's metric."""
    text = start.string
    other = _match_term(text, start.end())
    if other is None:
        raise _Fault("a plain number such as 0.8, or another model's metric", start.start())
    rest = _MARGIN.fullmatch(text, other.end())
    if rest is None or (start[1] and rest[1]):
        raise _Fault("nothing more, or a margin such as - 0.01", other.end())
    factor = float(start[1] or rest[1] or 1)
    if factor == 0:
        raise _Fault("a factor above 0", start.start())
    margin = float(rest[2] + rest[3]) if rest[2] else 0.0
    return replace(rule, right=_term(other), factor=factor, bound=margin)


def _two_sided(rule: Rule, operator: str, bound: float, position: int) -> Rule:
    """Add the side that stands before the metric."""
    if operator[0] != rule.operator[0]:
        raise _Fault(f"a second {operator[0]} or {operator[0]}=", position)
    sides = [(operator.translate(_MIRRORED), bound), (rule.operator, rule.bound)]
    lower, upper = sides if operator[0] == "<" else sides[::-1]
    if not lower[1] < upper[1]:
        raise _Fault("a lower limit below the upper one", 0)
    return replace(rule, operator=lower[0], bound=lower[1], upper=upper)


def _match_term(text: str, position: int) -> re.Match[str] | None:
    return _GAP.match(text, position) or _TERM.match(text, position)


def _term(match: re.Match[str]) -> Term:
    if match.re is _GAP:
        *owners, measure = map(_unquoted, re.findall(_PART, match[1] + match[2]))
        return Term(measure, ".".join(owners) or None, gap=_unquoted(match[3]))
    *owners, measure = map(_unquoted, re.findall(_PART, match[1]))
    if re.fullmatch(r"gap\s*\([^=]*\)", measure):
        raise _Fault("a metric and a column, as in gap(recall, sex)", match.start())
    subgroup = None
    if match[2] is not None:
        parts = _SUBGROUP.fullmatch(match[2])
        if parts is None:
            raise _Fault("a subgroup such as [sex=female]", match.start(2) - 1)
        subgroup = (_unquoted(parts[1]), _unquoted(parts[2]))
    return Term(measure, ".".join(owners) or None, subgroup)


def _plain(operator: str) -> str:
    return {"≥": ">=", "≤": "<="}.get(operator, operator)


def _unquoted(part: str) -> str:
    return part[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, part) else part


def as_name(name: str, is_metric: bool = False) -> str:
    """A name as a rule must write it."""
    is_plain = re.fullmatch(_PART if is_metric else r"[^\W\d]\w*", name) and name[0] != '"'
    return name if is_plain else '"{}"'.format(name.replace('"', '""'))


def with_operator_reversed(text: str) -> str:
    """The text of a one-sided rule, with >= for <= and so on."""
    _, operator = _left_and_operator(text)
    turned = _plain(operator[1]).translate(_MIRRORED)
    return text[: operator.start(1)] + turned + text[operator.end(1) :]


def with_sides_swapped(text: str) -> str:
    """The text of a rule on two scores, with each in the other's place."""
    left, operator = _left_and_operator(text)
    right = _right_term(operator)
    between = text[left.end() : right.start()] + " " * (right[0] != right[0].lstrip())
    return right[0].strip() + between + left[0].strip() + text[right.end() :]


def read_from_the_right(rule: Rule) -> str:
    """The same condition on two scores, with the right one alone on the left."""
    left, operator = _left_and_operator(rule.text)
    right = _right_term(operator)
    factor = "" if rule.factor == 1 else f"{1 / rule.factor:.4g} * "
    margin = -rule.bound / rule.factor
    rest = f" {'+' if margin > 0 else '-'} {abs(margin):.4g}" if margin else ""
    turned = rule.operator.translate(_MIRRORED)
    return f"{right[0].strip()} {turned} {factor}{left[0].strip()}{rest}"


def _right_term(operator: re.Match[str]) -> re.Match[str]:
    factor = _OTHER.match(operator.string, operator.end())
    right = factor and _match_term(operator.string, factor.end())
    assert right is not None
    return right


def _left_and_operator(text: str) -> tuple[re.Match[str], re.Match[str]]:
    left = _match_term(text, 0)
    operator = left and _OPERATOR.match(text, left.end())
    assert left is not None and operator is not None
    return left, operator


def flagged_rules(options: GateOptions) -> list[Rule]:
    return [parse_rule(text, "--require") for text in options.require]
