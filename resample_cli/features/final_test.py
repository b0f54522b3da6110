"""--final-test: the winner is fitted once more, and scored on the rows that were set aside."""

from collections.abc import Sequence
from dataclasses import replace

from resample_cli.engine.gather import ModelRun
from resample_cli.engine.model import Model
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import measure
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.options.groups import GateOptions
from resample_cli.records import Rule
from resample_cli.report import Contents, FinalTest, Gate
from resample_cli.steps.fit import Fits, FittedStudy
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN, design_of
from resample_cli.steps.study import Study


def final_test(fitted: FittedStudy, choices: Sequence[str]) -> tuple[Part, Fits]:
    """Test the first choice and the rules' models. Their fits are returned too, to be saved."""
    study, fits, plan = fitted.study, fitted.fits, fitted.schedule.final
    if plan is None or not fits.runs:
        return Part(), Fits()
    winner = next(iter([*choices, *fits.runs]))
    wanted = {winner, *(term.model for rule in study.rules for term in rule.terms)}
    models = [_as_shipped(run) for name, run in fits.runs.items() if name in wanted]
    final = fitted.fitter.fit(models, {MAIN: plan}, log=fits.log, train_scores=False)
    if winner not in final.runs:
        return Part(log=final.log), final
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
    overruled = _clear_failures(study, board)
    return Part(Contents(final_test=summary), overruled=overruled, log=final.log), final


def _as_shipped(run: ModelRun) -> Model:
    return run.model if run.chosen_on_all is None else run.model.fixed(run.chosen_on_all.choice)


def _clear_failures(study: Study, board: Scoreboard) -> dict[Rule, Gate]:
    """The rules that clearly fail on these rows, which are too few to ask a clear pass of."""
    failures = {}
    for rule in study.rules:
        found = measure(rule, board, None)
        if found.interval is not None and found.interval.low is not None:
            found = replace(found, subject=f"{found.subject} on the final test")
            gate = judge(rule, found, GateOptions(), board.design.level)
            if gate.outcome == "fail":
                figure = f"{gate.figure}, on the final test"
                failures[rule] = gate.model_copy(update={"figure": figure})
    return failures
