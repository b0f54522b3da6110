"""--final-test: the winner is fitted once more, and scored on the rows that were set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from resample_cli.engine.gather import ModelRun
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import measure
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.options.groups import GateOptions
from resample_cli.records import Model, Rule
from resample_cli.report import FinalTest, Gate
from resample_cli.steps.fit import Fits, Fitter
from resample_cli.steps.schedule import MAIN, design_of
from resample_cli.steps.study import Study


@dataclass(frozen=True)
class FinalResult:
    summary: FinalTest | None = None
    # The rules that clearly fail on these rows. They are too few to be asked for a clear pass.
    failures: Mapping[Rule, Gate] = field(default_factory=dict)


def run_final_test(fitter: Fitter, fits: Fits, choices: Sequence[str]) -> tuple[FinalResult, Fits]:
    """Test the first choice and the rules' models. The fits come back with these added."""
    study, plan = fitter.study, fitter.schedule.final
    if plan is None or not fits.runs:
        return FinalResult(), fits
    winner = next(iter([*choices, *fits.runs]))
    wanted = {winner, *(term.model for rule in study.rules for term in rule.terms)}
    models = [_as_shipped(run) for name, run in fits.runs.items() if name in wanted]
    final = fitter.fit(models, {MAIN: plan}, log=fits.log, train_scores=False)
    fits = replace(fits, log=final.log, final=final.runs)
    if winner not in final.runs:
        return FinalResult(), fits
    design = design_of(study, plan)
    held_outs = {
        name: HeldOut(run.plans[MAIN].predictions, design) for name, run in final.runs.items()
    }
    board, run = Scoreboard(design, study.metrics, held_outs), final.runs[winner]
    summary = FinalTest(
        model=winner,
        rows=len(plan.splits[0].test),
        metrics=board.scores(winner),
        selected=run.model.params(run.plans[MAIN].results[0].choice) or None,
    )
    return FinalResult(summary, _clear_failures(study, board)), fits


def _as_shipped(run: ModelRun) -> Model:
    return run.model if run.chosen_on_all is None else run.model.fixed(run.chosen_on_all.choice)


def _clear_failures(study: Study, board: Scoreboard) -> dict[Rule, Gate]:
    failures = {}
    for rule in study.rules:
        found = measure(rule, board, None)
        if found.interval is not None and found.interval.low is not None:
            found = replace(found, subject=f"{found.subject} on the final test")
            gate = judge(rule, found, GateOptions(), board.design.level)
            if gate.outcome == "fail":
                failures[rule] = gate
    return failures
