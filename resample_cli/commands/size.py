"""`size`: how many test rows a precision or a gate takes, or how precise so many rows are."""

import math

from resample_cli.errors import InputError
from resample_cli.inference.limits import quantile
from resample_cli.inference.textbook import half_width_of, items_for_margin, rows_needed
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Finding, Progress
from resample_cli.report import Code, Contents
from resample_cli.steps.part import Part
from resample_cli.text.formatting import decimals_of, format_number, percent
from resample_cli.text.phrases import counted


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    if options.comparison.margin is not None:
        return _for_a_gate(options, options.comparison.margin)
    options.size.refuse(("flips", "power"), "it is for planning a gate", "Add --margin.")
    return _for_an_interval(options)


def _for_a_gate(options: Options, margin: float) -> Part:
    size, level = options.size, options.intervals.level
    size.refuse(("rate", "half_width", "test_rows"), "--margin plans a gate on two models")
    if (size.flips is None) == (size.sd is None):
        raise InputError(
            "--margin needs one of --flips and --sd.",
            "As in: resample size --margin 0.02 --flips 0.05. Two runs of your model show either.",
        )
    if size.flips is not None and margin >= 1:
        raise InputError(
            f"--margin {margin:g} is too wide for marks of 0 and 1.",
            "Give it as a share: 0.02 for 2 percentage points.",
        )
    sd = size.sd or math.sqrt(size.flips or 0.0)
    if sd / margin > 1e6:
        raise InputError(f"--margin {margin:g} is beyond any test set.", "Give a wider one.")
    rows = items_for_margin(margin / sd, level, size.power)
    # A gate also leaves room for unseen changes: q²/n times what one item can lose.
    for_the_room = math.ceil(quantile(level) ** 2 / margin)
    rows = rows if size.flips is None else max(rows, for_the_room)
    answer = (
        f"With {counted(rows, 'independent item')}, a harmless change passes a gate with the "
        f"margin {margin:g} in {percent(size.power)} of runs, by its {percent(level)} interval."
    )
    if size.flips is None:
        answer += f" Grades or shares also take over {for_the_room:,} times their mean in items."
    warnings = []
    if rows < 30 or (size.flips is not None and rows * size.flips < 10):
        message = (
            "So few items, or so few that differ, make the t test behind this figure unreliable. "
            "It holds from about 30 items, of which 10 differ."
        )
        warnings.append(Finding(Code.MISLEADING_INTERVAL, message))
    return Part(Contents(rows=rows, answer=answer), warnings)


def _for_an_interval(options: Options) -> Part:
    level = options.intervals.level
    half_width, rate = options.size.half_width, options.size.rate
    rows = options.size.test_rows
    if (half_width is None) == (rows is None) or (rate is None) == (options.size.sd is None):
        raise InputError(
            "`size` needs one of --half-width and --test-rows, and one of --rate and --sd.",
            "As in: resample size --rate 0.15 --half-width 0.025. If unsure, take 0.5.",
        )
    sd = options.size.sd or 0.0
    variance = sd * sd if rate is None else rate * (1 - rate)
    found = None
    if rows is None:
        assert half_width is not None
        _check_half_width(half_width, variance, is_rate=rate is not None)
        rows, reach = rows_needed(variance, half_width, level), f"{half_width:g}"
    else:
        found = half_width_of(variance, rows, level)
        reach = format_number(found, decimals_of(found))
    subject = (
        f"a mean loss with standard deviation {sd:g}" if rate is None else f"a rate near {rate:g}"
    )
    answer = (
        f"{counted(rows, 'independent test row gives', 'independent test rows give')} {subject} a "
        f"{percent(level)} interval of ±{reach}."
    )
    warnings = []
    if rows < 30 or (rate is not None and rows * min(rate, 1 - rate) < 10):
        enough = 30 if rate is None else max(30, math.ceil(10 / min(rate, 1 - rate) - 1e-6))
        message = (
            "So few rows, or so few of the rarer outcome, make the normal approximation behind "
            f"this figure unreliable. It holds from about {enough:,} rows."
        )
        warnings.append(Finding(Code.MISLEADING_INTERVAL, message))
    return Part(Contents(rows=rows, half_width=found, answer=answer), warnings)


def _check_half_width(half_width: float, variance: float, is_rate: bool) -> None:
    if is_rate and half_width >= 0.5:
        raise InputError(
            f"--half-width {half_width:g} is too wide for a rate, which lies between 0 and 1.",
            "Give it as a share: 0.025 for 2.5 percentage points.",
        )
    if variance**0.5 / half_width > 1e7:
        raise InputError(
            f"--half-width {half_width:g} is beyond any test set.", "Give a wider one."
        )
