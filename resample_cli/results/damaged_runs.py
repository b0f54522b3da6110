"""TREC runs whose scores say more about their files than about their systems."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from resample_cli.metrics.retrieval import Rankings
from resample_cli.records import Finding, Floats, Mask, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

ENOUGH = 0.9


class RunShape(NamedTuple):
    """Shares of the judged queries."""

    answered: float
    # With a judged document, relevant or not.
    judged: float
    # With several documents, all of one score.
    tied: float
    # Whether the ids put the more relevant of two tied documents first, far beyond chance.
    are_ties_telling: bool

    @classmethod
    def of(cls, lists: Rankings, scores: Floats, is_judged: Mask) -> Self:
        def counts(lines: Mask) -> Floats:
            return np.bincount(lists.queries, lines, lists.count).astype(float)

        sizes = np.bincount(lists.queries, minlength=lists.count)
        steps = counts((lists.ranks > 1) & (scores != np.roll(scores, 1)))
        shares = (sizes > 0, counts(is_judged) > 0, (sizes > 1) & (steps == 0))
        falls = np.sign(np.roll(lists.grades, 1) - lists.grades)
        falls = falls[(lists.ranks > 1) & (scores == np.roll(scores, 1)) & (falls != 0)]
        are_telling = falls.sum() > max(len(falls) / 2, 4 * len(falls) ** 0.5)
        answered, judged, tied = (float(np.mean(one)) for one in shares)
        return cls(answered, judged, tied, bool(are_telling))


def run_doubts(shapes: Mapping[str, RunShape], rules: Sequence[Rule]) -> Iterator[Finding]:
    for name, shape in shapes.items():
        if shape.tied > shape.answered / 2:
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                f"For {shape.tied:.0%} of the queries, {quoted(name)} gives every document one "
                "score, so their ids decide the order.",
                remedy="Write scores that fall with the rank.",
                models=[name],
            )
        elif shape.are_ties_telling:
            yield Finding(
                Code.LEAKAGE,
                f"Where {quoted(name)} ties documents, their ids put the relevant ones first.",
                remedy="Write scores without ties, or give the documents ids that say nothing.",
                models=[name],
            )
        for rule in rules:
            is_baseline = rule.subject != name and any(term.model == name for term in rule.terms)
            if is_baseline and (lack := _lack(shape, shapes[str(rule.subject)])):
                yield Finding(
                    Code.INCOMPLETE_BASELINE,
                    f"{quoted(name)} has {lack} of the queries, so it is easy to beat.",
                    remedy="Check that its file is whole, and spells the ids as the judgements do.",
                    models=[name],
                    rules=[rule],
                )


def _lack(baseline: RunShape, subject: RunShape) -> str | None:
    if baseline.answered < ENOUGH * subject.answered:
        return f"no list for {1 - baseline.answered:.0%}"
    if baseline.judged < 0.5 and subject.judged > ENOUGH:
        return f"no judged document for {1 - baseline.judged:.0%}"
    return None
