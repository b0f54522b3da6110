"""What the predictions show: the one analysis behind every command that scores rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from resample_cli import limits
from resample_cli.checks.long_tails import tail_findings
from resample_cli.checks.scores import score_warnings
from resample_cli.errors import InputError
from resample_cli.gates.inconclusive import with_remedies
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import Measurement, measure
from resample_cli.inference.estimands.diagnostics import diagnostics_of
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.requests import Predictor
from resample_cli.options.groups import ComparisonOptions
from resample_cli.options.names import Name, find
from resample_cli.options.parsing import Options
from resample_cli.records import Diagnostics, Finding, Rule
from resample_cli.report import Confusion, Gate


@dataclass(frozen=True)
class Analysis:
    board: Scoreboard
    gates: list[Gate]
    # For the page's pictures, and empty where there will be no page.
    diagnostics: Mapping[str, Diagnostics]
    warnings: Sequence[Finding]

    @property
    def own_metrics(self) -> dict[str, str]:
        """What each of the user's own functions is given as the predictions."""
        plain = "values" if self.board.design.dataset.outcome.classes is None else "labels"
        return {
            metric.name: plain if metric.reads == "labels" else metric.reads
            for metric in self.board.metrics
            if metric.function
        }

    def confusion(self, model: Predictor) -> Confusion | None:
        """None for scores that were never meant to be cut into labels."""
        is_cut = model.gives_labels or any(one.reads == "labels" for one in self.board.metrics)
        return self.board.confusion(model.name) if is_cut else None

    @property
    def directions(self) -> dict[str, bool]:
        return {m.name: m.higher_is_better for m in self.board.metrics if m.ideal is None}

    @property
    def ideals(self) -> dict[str, float]:
        return {m.name: m.ideal for m in self.board.metrics if m.ideal is not None}

    @property
    def aliases(self) -> dict[str, str]:
        return {metric.name: metric.alias for metric in self.board.metrics if metric.alias}


def analyse(
    board: Scoreboard,
    rules: Sequence[Rule],
    options: Options,
    statistics: Mapping[str, Measurement] | None = None,
) -> Analysis:
    """Score every model, check the scores, and judge the rules by their numbers alone.

    `statistics` has the bootstrapped statistics that a rule may name.
    """
    level = board.design.level
    gates = []
    for rule in rules:
        if statistics is not None and rule.left.model is None:
            measurement = statistics[rule.left.measure]
        else:
            measurement = measure(rule, board, options.comparison.test)
        gate = judge(rule, measurement, options.gates, level)
        gates.append(with_remedies(gate, rule, measurement, board, options.comparison.test))
    diagnostics = {}
    # A score per item has no truth to be drawn against.
    if options.output.wants_pictures and not options.items.value:
        has_benefit = any(metric.is_net_benefit for metric in board.metrics)
        diagnostics = {
            model: diagnostics_of(held_out.predictions, level, has_benefit)
            for model, held_out in board.held_outs.items()
        }
    return Analysis(board, gates, diagnostics, findings_in(board, rules, options))


def findings_in(board: Scoreboard, rules: Sequence[Rule], options: Options) -> list[Finding]:
    tails = tail_findings(board, rules, options.gates, options.comparison.test)
    return [*score_warnings(board, rules), *tails]


def find_baseline(options: ComparisonOptions, names: Sequence[str]) -> str | None:
    """The model that --baseline means. Refuses more models than can be compared in good time."""
    if len(names) > (limits.MODELS if options.baseline else limits.PAIRED_MODELS):
        raise InputError(
            f"There are {len(names):,} models. Every pair is tested for at most "
            f"{limits.PAIRED_MODELS:,}, and each against a baseline for at most {limits.MODELS:,}.",
            "Compare fewer." if len(names) > limits.MODELS else "Name one with --baseline.",
        )
    if options.baseline is None:
        return None
    return find(Name(options.baseline, "--baseline"), names, "There is no model {}.")
