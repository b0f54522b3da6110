"""A model may fail on the latest rows, which a score over all dates hides."""

from collections.abc import Iterator

import numpy as np

from resample_cli.checks.predictions import lead_in_rank
from resample_cli.checks.seen_stretch import spread_of
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Mask, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# The shares of the rows that are tried as the latest.
LATEST = (0.2, 0.1)
# Those err so many times as much as the others, and rank higher by so many standard errors.
WORSE, LEAD = 1.5, 5


def latest_row_doubts(board: Scoreboard) -> Iterator[Finding]:
    """For dates that were not declared as the time."""
    design = board.design
    dates = [one for one in design.suspects.times if not one.is_numeric]
    for suspect in dates if design.dataset.target.exists else ():
        times = np.full(len(design.dataset), -1)
        times[suspect.rows] = suspect.codes
        for name, held_out in board.held_outs.items():
            tested = held_out.repeats[0]
            known = np.flatnonzero(times[tested.rows] >= 0)
            own, outcomes = times[tested.rows[known]], tested.outcomes.take(known)
            for share in LATEST if len(known) and name not in board.constants else ():
                is_late = own >= np.quantile(own, 1 - share)
                if ratio := _times_as_wrong(outcomes, is_late):
                    yield Finding(
                        Code.POSSIBLE_TIME,
                        f"{quoted(name)} errs {ratio:.1f} times as much in the latest "
                        f"{is_late.mean():.0%} of the rows by {quoted(suspect.name)}. For later "
                        "rows, its score may be too good.",
                        advice=[{"time": suspect.name}],
                        remedy="Test it on the latest rows alone.",
                        column=suspect.name,
                        models=[name],
                        is_only_for_bounds=True,
                    )
                    break


def _times_as_wrong(outcomes: Outcomes, is_late: Mask) -> float | None:
    """None unless it is clear, and beyond what more varied targets explain."""
    if is_late.mean() > 0.5:
        return None
    errors = outcomes.errors
    late, early = (errors[rows].mean() for rows in (is_late, ~is_late))
    now, before = (
        spread_of(outcomes.truth[rows], outcomes.class_count) for rows in (is_late, ~is_late)
    )
    if not early or not before or late <= WORSE * early * max(now / before, 1):
        return None
    return float(late / early) if lead_in_rank(errors, is_late) > LEAD else None
