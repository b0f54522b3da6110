"""The sections of --permutations and --bias-variance."""

from collections.abc import Iterator

from resample_cli.output.blocks import Block, Column, Heading, Paragraph, TextTable
from resample_cli.output.view import View
from resample_cli.report import Decomposition, PermutationTest
from resample_cli.text.formatting import decimals_for, decimals_of, format_numbers, p_phrase
from resample_cli.text.phrases import counted

_SHUFFLED = {
    "rows": "the labels shuffled",
    "groups": "the labels shuffled between whole groups",
    "within-groups": "the labels shuffled within each group",
}
# From this share of the loss up, the variance is worth reducing.
MUCH_VARIANCE = 0.2
FEWEST_DRAWS = 50


def permutation_tests(view: View) -> Iterator[Block]:
    report = view.report
    tests = {name: m.permutation for name, m in report.models.items() if m.permutation}
    if tests:
        yield Heading("Permutation test")
    for name, test in tests.items():
        score = report.models[name].metrics[test.metric]
        own, null = format_numbers((score.estimate, test.null_mean), decimals_for(score))
        yield Paragraph(
            f"{_finding(name, test, report.level)}: its {report.label(test.metric)} is {own}, "
            f"against a mean of {null} in {counted(test.count, 'run')} with "
            f"{_SHUFFLED[test.shuffled]} ({p_phrase(test.p)})."
        )


def _finding(name: str, test: PermutationTest, level: float) -> str:
    is_shown = test.p <= 1 - level + 1e-12
    if test.shuffled == "within-groups":
        verb = "knows" if is_shown else "is not shown to know"
        return f"{name} {verb} more about a row than its group tells"
    return f"{name} {'beats' if is_shown else 'is not shown to beat'} chance"


def decompositions(view: View) -> Iterator[Block]:
    report = view.report
    found = {name: m.decomposition for name, m in report.models.items() if m.decomposition}
    if not found:
        return
    rows = [
        [name, *format_numbers((one.loss, one.bias, one.variance), decimals_of(one.loss))]
        for name, one in found.items()
    ]
    metric = next(iter(found.values())).metric
    yield Heading("Bias and variance")
    figures = Column.numbers(f"out-of-bag {metric}", "bias and noise", "variance")
    yield TextTable([Column("model"), *figures], rows)
    if metric == "error":
        yield Paragraph(
            "Bias is the error of each row's commonest prediction, and variance is the share of "
            "predictions that differ from it. The two need not add up.",
            "muted",
        )
    if report.plan is not None and report.plan.splits < FEWEST_DRAWS:
        text = f"With under {FEWEST_DRAWS} draws, some of the variance counts as bias: add --draws."
        yield Paragraph(text)
        return
    for name, one in found.items():
        if one.loss:
            yield Paragraph(_reading(name, one))


def _reading(name: str, found: Decomposition) -> str:
    """What a steadier model could gain is the loss less the bias, also for classes."""
    assert found.loss and found.bias is not None
    share = max(1 - found.bias / found.loss, 0.0)
    text = (
        f"{share:.0%} of the loss of {name}, the part above its bias, comes from how it varies "
        "with its training rows."
    )
    if share >= MUCH_VARIANCE:
        return f"{text} It overfits: try more rows, a simpler model, or an average of several."
    if found.apparent is not None and found.apparent < found.loss / 2:
        return (
            f"{text} It fits those rows closely, so more flexibility would not help: try better "
            "features or a simpler model."
        )
    return (
        f"{text} The rest is underfitting or noise, which the data cannot tell apart: try better "
        "features or a more flexible model."
    )
