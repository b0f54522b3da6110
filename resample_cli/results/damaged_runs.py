"""TREC runs whose scores say more about their files than about their systems."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from resample_cli.checks.baselines import broken_baseline, relative_rules, unbacked_rules
from resample_cli.metrics.retrieval import Rankings
from resample_cli.records import Finding, Floats, Ints, Mask, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

ENOUGH = 0.9
# So many queries without a result are not the last ones by chance.
LOST_QUERIES = 3
# A perfect order of so many queries is no luck.
FLAWLESS_QUERIES = 50
# Nor is it, if so many lists hold all of their judged documents and no other.
MANY_QUERIES = 20
# Judges are given at least so many of the first documents of each run in their pool.
POOL_DEPTH = 5
# So many relevant documents at one rank are not followed by none at all.
HITS_AT_CLIFF = 15
# More tags than this in one run name something else than systems.
FEW_SYSTEMS = 10


class RunShape(NamedTuple):
    """Shares of the judged queries."""

    answered: float
    # Whether the queries without a list are the last ones, as when a job was killed.
    is_cut_short: bool
    # With a judged document, relevant or not.
    judged: float
    # Of its first documents that are not relevant: the share that were judged at all.
    pooled: float
    # With several documents, all of one score.
    tied: float
    # Of its lines: the share with the score of the line before.
    tied_lines: float
    # Whether the ids put the more relevant of two tied documents first, far beyond chance.
    are_ties_telling: bool
    # The median length of its lists.
    depth: float
    # Whether the relevant documents come last, far beyond chance.
    is_reversed: bool
    # Whether no document of many lists follows one with a lower grade.
    is_flawless: bool
    # Whether many lists of several documents hold nothing but relevant ones.
    has_only_hits: bool
    # The rank at which the relevant documents end abruptly, in far longer lists. Otherwise 0.
    cliff: int
    # If many lists hold all the documents that were judged: the longest one's length, or else 0.
    whole_pool: int
    # Whether the lists end in relevant documents far more often than they have them in the middle.
    ends_in_hits: bool

    @classmethod
    def of(cls, lists: Rankings, scores: Floats, is_judged: Mask, judged_count: int) -> Self:
        def counts(lines: Mask) -> Floats:
            return np.bincount(lists.queries, lines, lists.count).astype(float)

        sizes = np.bincount(lists.queries, minlength=lists.count)
        steps = counts((lists.ranks > 1) & (scores != np.roll(scores, 1)))
        shares = (sizes > 0, counts(is_judged) > 0, (sizes > 1) & (steps == 0))
        falls = np.sign(np.roll(lists.grades, 1) - lists.grades) * (lists.ranks > 1)
        is_flawless = (falls >= 0).all() and (counts(falls > 0) > 0).sum() >= FLAWLESS_QUERIES
        from_middle = (sizes[lists.queries] + 1) / 2 - lists.ranks
        leads = np.sign(np.bincount(lists.queries, from_middle * (lists.grades > 0)))
        is_reversed = -leads.sum() > 3 * np.count_nonzero(leads) ** 0.5
        is_tied = (lists.ranks > 1) & (scores == np.roll(scores, 1))
        are_telling = any(_fall(own, is_tied) for own in (lists.grades, lists.grades.clip(0, 1)))
        answered, judged, tied = (float(np.mean(one)) for one in shares)
        depth = float(np.median(sizes[sizes > 0]))
        misses = is_judged[(lists.ranks <= POOL_DEPTH) & (lists.grades <= 0)]
        pooled = float(misses.mean()) if len(misses) else 0.0
        has_only_hits = (lists.grades > 0).all() and (sizes >= POOL_DEPTH).sum() >= FLAWLESS_QUERIES
        hits = np.bincount(lists.ranks[lists.grades > 0], minlength=1)
        last = len(hits) - 1
        has_cliff = 1 < last <= depth / 2 and hits[last] >= HITS_AT_CLIFF
        is_pool = is_judged.all() and len(is_judged) == judged_count and lists.count >= MANY_QUERIES
        # If the last rank still has many relevant documents, some would lie beyond it.
        lacks_none = hits.sum() == lists.relevant.sum() and last == sizes.max()
        is_pool = is_pool or (lacks_none and hits[last] >= HITS_AT_CLIFF)
        lacking = int(np.count_nonzero(sizes == 0))
        is_cut_short = lacking >= LOST_QUERIES and not sizes[-lacking:].any()
        return cls(
            answered, is_cut_short, judged, pooled, tied, float(is_tied.mean()), are_telling, depth,
            bool(is_reversed), bool(is_flawless), bool(has_only_hits), last if has_cliff else 0,
            int(sizes.max()) if is_pool else 0, _ends_in_hits(lists, sizes),
        )  # fmt: skip


def _ends_in_hits(lists: Rankings, sizes: Ints) -> bool:
    """A list that is only reversed has its fewest relevant documents at the top instead."""
    lengths = sizes[lists.queries]
    ranks = lists.ranks[(lists.grades > 0) & (lengths >= POOL_DEPTH)]
    lengths = lengths[(lists.grades > 0) & (lengths >= POOL_DEPTH)]
    first, middle, last = (np.sum(ranks == at) for at in (1, lengths // 2, lengths))
    return bool(last - 2 * middle > 4 * (last + middle) ** 0.5 and first >= middle and first > 0)


def _fall(grades: Floats, is_tied: Mask) -> bool:
    """Whether the grades fall from a document to the next of its tie, far beyond chance."""
    falls = np.sign(np.roll(grades, 1) - grades)[is_tied]
    changes = np.count_nonzero(falls)
    return bool(falls.sum() > max(changes / 2, 4 * changes**0.5))


def line_doubts(name: str, tags: Sequence[str], is_ranked_otherwise: bool) -> Iterator[Finding]:
    """From the fields of a run that are not scored."""
    # Shards may number their tags.
    if 1 < len({re.sub(r"[-_.]\d+$", "", tag) for tag in tags}) <= FEW_SYSTEMS:
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"The lines of {quoted(name)} have several tags: {listing(map(quoted, tags), 4)}.",
            remedy="Keep the lines of one system.",
            models=[name],
        )
    if is_ranked_otherwise:
        yield Finding(
            Code.MODEL_DIFFERS,
            f"The ranks of {quoted(name)} contradict its scores. As in trec_eval, only the scores "
            "count, so another order is judged than the ranks give.",
            remedy="Write scores that fall with the rank.",
            models=[name],
        )


def run_doubts(
    shapes: Mapping[str, RunShape],
    depth_of: Callable[[str], float],
    counts_misses: Callable[[str], bool],
    grades: Floats,
    rules: Sequence[Rule],
) -> Iterator[Finding]:
    """`depth_of` says how many documents of a list a metric reads.

    `counts_misses` says whether it counts the relevant documents that a list lacks.
    `grades` has those of all the judgements.
    """
    has_misses, is_graded = np.mean(grades <= 0) > 0.5, len(np.unique(grades[grades > 0])) > 1
    have_only_hits = all(one.has_only_hits for one in shapes.values())
    for name, shape in shapes.items():
        bounds = [rule for rule in rules if rule.subject == name and rule.is_fixed_bound]
        flattered = [rule for rule in bounds if counts_misses(rule.left.measure)]
        # A baseline's other documents were never judged, so any metric favours this run.
        against = [(rule, other) for rule, own, other in unbacked_rules(rules) if own == name]
        flattered += (rule for rule, other in against if _is_unpooled(shapes[other], shape))
        ungraded = [
            rule for rule in bounds if not (is_graded and rule.left.measure.startswith("ndcg"))
        ]
        if shape.cliff and flattered:
            yield Finding(
                Code.LEAKAGE,
                f"The relevant documents in the lists of {quoted(name)} end abruptly at rank "
                f"{shape.cliff}. Only its own first documents seem to have been judged.",
                remedy=f"Judge more documents, or put a fixed bound on precision@{shape.cliff}.",
                rules=flattered,
                models=[name],
            )
        reaching = [rule for rule in rules if depth_of(rule.left.measure) > shape.depth / 2]
        if shape.ends_in_hits and (own := [rule for rule in reaching if rule.subject == name]):
            yield Finding(
                Code.LEAKAGE,
                f"The lists of {quoted(name)} end in relevant documents far more often than they "
                "have one in the middle. Those that it missed seem to have been added.",
                remedy="List only the documents that it found.",
                rules=own,
                models=[name],
            )
        recalls = [rule for rule in bounds if rule.left.measure.startswith("recall")]
        if met := [one for one in recalls if 0 < shape.whole_pool <= depth_of(one.left.measure)]:
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                f"Just the documents that {quoted(name)} lists were judged, so any order of them "
                "has this recall.",
                remedy="Judge documents that it did not find too.",
                rules=met,
                models=[name],
            )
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
        elif shape.is_flawless:
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} has every list in the exact order of the grades.",
                remedy="Check whether its scores were made from the judgements.",
                rules=[rule for rule in rules if rule.subject == name],
                models=[name],
            )
        elif shape.has_only_hits and (has_misses or not have_only_hits):
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} lists nothing but relevant documents.",
                remedy="Check whether a join with the judgements removed the others.",
                rules=[rule for rule in rules if rule.subject == name],
                models=[name],
            )
        elif shape.has_only_hits and ungraded:
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                f"Every document that {quoted(name)} lists is relevant, so any order would do.",
                remedy="Give the documents that are not relevant the grade 0.",
                rules=ungraded,
                models=[name],
            )
    for rule, subject, baseline in relative_rules(rules):
        if damage := _damage(shapes[baseline], shapes[subject], depth_of(rule.left.measure)):
            yield broken_baseline(rule, baseline, damage, "Mend its run or the judgements")


def _is_unpooled(baseline: RunShape, subject: RunShape) -> bool:
    """Unless `_damage` says so already, as it can where irrelevant documents were judged too."""
    return not baseline.cliff and subject.pooled <= ENOUGH


def _damage(baseline: RunShape, subject: RunShape, read: float) -> str | None:
    is_cut_short = baseline.is_cut_short and baseline.answered < subject.answered
    if is_cut_short or baseline.answered < ENOUGH * subject.answered:
        return f"has no list for {1 - baseline.answered:.0%} of the queries"
    if baseline.judged < 0.5 and subject.judged > ENOUGH:
        return f"has no judged document for {1 - baseline.judged:.0%} of the queries"
    if baseline.pooled < 0.5 and subject.pooled > ENOUGH:
        return "has mostly unjudged documents at the top, unlike the other run"
    if baseline.depth <= min(read, subject.depth) / 2:
        return f"has lists of length {baseline.depth:g}, and the other run of {subject.depth:g}"
    if baseline.tied_lines > ENOUGH and subject.tied_lines < 0.5 and baseline.tied <= 0.5:
        return "ties nearly all its documents, as scores that were rounded would"
    if baseline.is_reversed:
        return "puts the relevant documents last, as distances in the place of scores would"
    return None
