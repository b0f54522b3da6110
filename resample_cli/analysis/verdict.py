"""A comparison's conclusion in plain words."""

from resample_cli.analysis.comparison import Contest
from resample_cli.errors import listing
from resample_cli.figures import decimals_for, figure, p_phrase, percent
from resample_cli.report import Comparison, Verdict


def verdict_of(contest: Contest, optimistic: bool) -> Verdict:
    """`optimistic` is whether the best score was picked without a test of its own afterwards."""
    names = list(contest.estimates)
    best = max(names, key=contest.merit)
    beaten = {c.b if c.better == c.a else c.a for c in contest.comparisons if c.better == best}
    if contest.baseline is not None:
        ahead = [c.better for c in contest.comparisons if c.better not in (None, contest.baseline)]
        behind = {c.b if c.better == c.a else c.a for c in contest.comparisons if c.better}
        beaten = (behind | {contest.baseline} if ahead else behind) - {best}
    tied = [name for name in names if name not in beaten]
    if contest.test == "stuart-maxwell":
        sentences = _about_rates(contest)
    else:
        sentences = _about_merit(contest, best, tied)
        if optimistic:
            sentences.append(
                "The best of several scores is a little optimistic; --final-test gives an "
                "unbiased one."
            )
    return Verdict(
        best=best,
        winner=best if len(tied) == 1 else None,
        tied=tied,
        choice=tied[0],
        text=" ".join(sentences),
        correction=contest.settings.correction,
        margin=contest.settings.margin,
    )


def _between(contest: Contest, one: str, other: str) -> Comparison | None:
    return next((c for c in contest.comparisons if {c.a, c.b} == {one, other}), None)


def _lead(contest: Contest, comparison: Comparison, leader: str) -> str:
    """Such as: the rmse of forest is lower by 0.4 (95% interval 0.1 to 0.7, p = 0.01)."""
    interval = comparison.difference
    if interval.estimate is None:
        return f"the difference in {contest.metric} is undefined"
    if contest.test == "wilcoxon":
        wins, p = comparison.wins, p_phrase(comparison.p_adjusted)
        won, lost = (wins.a, wins.b) if leader == comparison.a else (wins.b, wins.a)
        return f"{leader} wins on {won} data sets and loses on {lost} ({p})"
    turn = contest.sign * (1 if leader == comparison.a else -1)
    decimals = decimals_for(interval)
    direction = "higher" if contest.sign > 0 else "lower"
    lead = figure(turn * interval.estimate, decimals)
    text = f"the {contest.metric} of {leader} is {direction} by {lead}"
    if interval.estimate == 0:
        text = f"the difference in {contest.metric} is 0"
    if interval.low is None or interval.high is None:
        return f"{text}, with {comparison.note}" if comparison.note else text
    low, high = (
        figure(limit, decimals) for limit in sorted([turn * interval.low, turn * interval.high])
    )
    p = p_phrase(comparison.p_adjusted)
    return f"{text} ({percent(contest.settings.level)} interval {low} to {high}, {p})"


def _about_merit(contest: Contest, best: str, tied: list[str]) -> list[str]:
    others = [name for name in contest.estimates if name != best]
    worse = [name for name in others if name not in tied]
    rivals = [name for name in others if name in tied]
    sentences = []
    if contest.omnibus_finds_nothing:
        sentences.append("The omnibus test finds no difference among the models, so none wins.")
    for group in (worse, rivals):
        direct = [name for name in group if _between(contest, best, name)]
        if not direct:
            continue
        nearest = max(direct, key=contest.merit)
        comparison = _between(contest, best, nearest)
        assert comparison is not None
        against = f"against {nearest}, " * (len(direct) > 1)
        if group is worse:
            sentences.append(
                f"{best} is better than {listing(direct)}: "
                f"{against}{_lead(contest, comparison, best)}."
            )
        elif comparison.p == 1 and comparison.note and len(direct) == 1:
            sentences.append(f"{comparison.a} and {comparison.b} have {comparison.note}.")
        else:
            sentences.append(
                f"The data cannot tell {best} from {listing(direct)}: "
                f"{against}{_lead(contest, comparison, best)}."
            )
        sentences += _about_margin(contest, comparison)
    untested = [name for name in others if not _between(contest, best, name)]
    if untested:
        sentences.append(f"With --baseline, {best} was not tested against {listing(untested)}.")
    if rivals:
        sentences.append(
            f"The simplest should win: choose {tied[0]}, "
            "the first listed of those tied with the best."
        )
    return sentences


def _about_margin(contest: Contest, comparison: Comparison) -> list[str]:
    margin, interval = contest.settings.margin, comparison.difference
    if margin is None or interval.low is None or interval.high is None:
        return []
    if comparison.equivalent:
        return [f"That is within the margin of {margin:g}: the two are practically equivalent."]
    if interval.low > margin or interval.high < -margin:
        return [f"That is beyond the margin of {margin:g}, so it matters."]
    return [f"Whether it is within the margin of {margin:g} is undecided."]


def _about_rates(contest: Contest) -> list[str]:
    differing = [
        f"{c.a} and {c.b}"
        for c in contest.comparisons
        if c.p_adjusted is not None and c.p_adjusted < contest.alpha
    ]
    if differing and not contest.omnibus_finds_nothing:
        finding = f"{'; '.join(differing)} predict the classes at different rates."
    else:
        finding = "The data do not show that the models predict the classes at different rates."
    return [finding, "This test does not say which model is better."]
