"""What the predictions show: the one analysis behind every command that scores rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from resample_cli import limits
from resample_cli.analysis.checks.score_checks import score_warnings
from resample_cli.analysis.estimates.diagnostics import diagnostics_of
from resample_cli.analysis.estimates.scoreboard import Scoreboard
from resample_cli.analysis.gates.inconclusive import with_remedies
from resample_cli.analysis.gates.judge import judge
from resample_cli.analysis.gates.measure import Measurement, measure
from resample_cli.errors import InputError
from resample_cli.inputs.names import Name, find
from resample_cli.inputs.spec.metric_requests import MetricRequest, request_from_flag
from resample_cli.options.groups import ComparisonOptions
from resample_cli.options.parsing import Options
from resample_cli.records import Diagnostics, Rule
from resample_cli.report import Gate, Notice


@dataclass(frozen=True)
class Findings:
    board: Scoreboard
    gates: list[Gate]
    # For the page's pictures, and empty where there will be no page.
    diagnostics: Mapping[str, Diagnostics]
    warnings: Sequence[Notice]

    @property
    def own_metrics(self) -> dict[str, str]:
        """What each of the user's own functions is given as the predictions."""
        plain = "values" if self.board.context.dataset.outcome.classes is None else "labels"
        return {
            metric.name: plain if metric.reads == "labels" else metric.reads
            for metric in self.board.metrics
            if metric.function
        }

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
) -> Findings:
    """Score every model, check the scores, and judge the rules.

    `statistics` has the bootstrapped statistics that a rule may name.
    """
    level = board.context.level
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
            model: diagnostics_of(sample.predictions, level, has_benefit)
            for model, sample in board.samples.items()
        }
    return Findings(board, gates, diagnostics, score_warnings(board))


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


def default_metrics(options: ComparisonOptions) -> list[MetricRequest]:
    """The metrics that --test brings where none is named. Empty if the usual ones will do."""
    names = ("roc_auc", "accuracy") if options.test == "delong" else ()
    return [request_from_flag(name, ()) for name in names]
