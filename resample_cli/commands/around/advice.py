"""A finding's advice is tried through the run's own checks, so that none is given in vain."""

import os
from collections.abc import Iterable
from dataclasses import replace

from resample_cli.commands.table import Command
from resample_cli.errors import USER_FAILURES
from resample_cli.options.arguments import Inputs, paths_in
from resample_cli.options.flags import FLAGS, flag_name
from resample_cli.options.parsing import Options
from resample_cli.records import Acceptance, Finding, Progress
from resample_cli.records.finding import Advice, distinct
from resample_cli.steps.part import Part
from resample_cli.text.phrases import quoted

# A trial reads the data again. That is not worth the wait beyond these rows, or so many findings.
MOST_ROWS, MOST_TRIED = 200_000, 6


def advised(
    result: Part, acceptance: Acceptance, command: Command, inputs: Inputs, options: Options
) -> list[Finding]:
    """Each finding once, with the first of its advice that a dry run accepts, and that mends it."""
    rows = result.contents.data.rows if result.contents.data else 0
    paths = [inputs.data, *inputs.specs, *options.tables]
    trials = MOST_TRIED if rows <= MOST_ROWS and _can_be_read_again(paths) else 0

    def helps(advice: Advice, finding: Finding) -> bool:
        nonlocal trials
        if acceptance.accepts(finding) or not set(advice) <= set(inputs.offered):
            return False
        if trials == 0:
            return True
        trials -= 1
        try:
            changed = options.with_flags({**advice, "dry_run": True})
            left = command.load()(inputs, changed, Progress()).findings
        except USER_FAILURES:
            return False
        same = (one for one in left if one.code is finding.code and one.level == finding.level)
        return all(one.column != finding.column for one in same)

    findings = []
    for finding in distinct(result.findings):
        advice = next((one for one in finding.advice if helps(one, finding)), None)
        findings.append(replace(finding, remedy=f"Use {_flags(advice)}.") if advice else finding)
    return findings


def _can_be_read_again(arguments: Iterable[object]) -> bool:
    """Standard input and a pipe give their content only once."""
    paths = paths_in(arguments)
    is_plain = (os.path.isfile(p) or os.path.isdir(p) for p in paths if os.path.exists(p))  # noqa: PTH110, PTH112, PTH113
    return "-" not in paths and all(is_plain)


def _flags(advice: Advice) -> str:
    words = []
    for option, value in advice.items():
        for item in value if isinstance(value, list) else [value]:
            is_column = FLAGS[option].metavar == "COL"
            words += [flag_name(option), quoted(item) if is_column else str(item)]
    return " ".join(words)
