"""A seeded miniature of the calibration study, which shows too that its checks can fail."""

from dataclasses import replace

import pytest

from calibration import ablation, manual, replay, store, tables, trials
from calibration import trial as trial_module
from calibration.cells import EXPLAINING_CELLS, PRACTICE_CELLS, Cell
from calibration.parts import PARTS
from calibration.populations import POPULATIONS
from calibration.summary import summarise
from calibration.trial import Trial
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Estimand

pytestmark = pytest.mark.slow

INTERVALS = Cell("cv", "wavy", 100, "1 neighbour", "mae", {"folds": 2, "repeats": 5}, 100)
TESTS = Cell("compare", "rival values", 60, "1 neighbour", "mae", replications=40)


def measured(cell):
    runs = range(cell.replications)
    return summarise([(cell, [record for n in runs for record in trials.replicate(cell, n)])])


@pytest.fixture
def uncorrected(monkeypatch):
    monkeypatch.setattr(Design, "overlap", 0.0)
    monkeypatch.setattr(Estimand, "row_variance", lambda *_: 0.0)


def test_each_rule_names_a_cell_of_the_study():
    assert [
        r.name for r in ablation.RULES if r.cell.rpartition(": ")[0] not in ablation.CELLS
    ] == []


def test_intervals_cover_and_gates_hold():
    (line,) = measured(INTERVALS).coverages
    assert line.covered >= 0.92
    assert line.passed <= 0.05
    assert 0.95 <= line.relative_width <= 1.25


def test_without_the_overlap_the_floor_alone_leaves_them_too_narrow(monkeypatch):
    monkeypatch.setattr(Design, "overlap", 0.0)
    (line,) = measured(replace(INTERVALS, replications=30)).coverages
    assert line.relative_width < 0.9


def test_without_any_correction_they_do_not_cover(uncorrected):
    (line,) = measured(replace(INTERVALS, replications=40)).coverages
    assert line.covered < 0.85


def test_false_alarms_are_rare_and_a_better_model_is_found():
    (line,) = measured(TESTS).powers
    assert line.false_alarms["ours"] <= 0.05
    assert line.power["ours"] > 2 * line.false_alarms["ours"] + 0.05


def test_without_the_correction_they_are_common(uncorrected):
    (line,) = measured(replace(TESTS, replications=15)).powers
    assert line.false_alarms["ours"] > 0.2


@pytest.mark.parametrize("population", ["rare", "skewed", "series", "groups"])
def test_the_truth_of_a_holdout_is_that_of_the_model_which_was_tested(population):
    metric = "log_loss" if POPULATIONS[population].classifies else "mae"
    trial = Trial(Cell("holdout", population, 200, "linear", metric), 3)
    rows = trial_module.tested_model_rows(trial)
    expected = trial.fit(rows).scores(trial.sample.drop(rows.index), [metric])[metric]
    assert trial.run("holdout").models["m"].metrics[metric].estimate == pytest.approx(expected)


def test_cells_are_distinct_and_a_third_of_the_populations_are_set_aside():
    cells = [cell for part in PARTS.values() for cell in part]
    assert len({(cell.name, cell.metrics) for cell in cells}) == len(cells)
    assert {cell.population for cell in cells} == set(POPULATIONS)
    assert sum(one.set_aside for one in POPULATIONS.values()) / len(POPULATIONS) > 1 / 3


def test_the_truth_of_a_weighted_holdout_is_that_of_the_model_which_was_tested():
    trial = Trial(
        Cell("holdout", "rare", 200, "linear", "cost(fp=1,fn=5) brier", {"weight": "w"}), 3
    )
    rows = trial_module.tested_model_rows(trial)
    expected = trial.fit(rows).scores(trial.sample.drop(rows.index), trial.metrics)
    found = trial.run("holdout").models["m"].metrics
    assert {name: found[name].estimate for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["gate", "items", "advice"])
def test_the_trials_of_gates_give_rates_that_the_tables_show(kind):
    cell = next(
        c for c in PRACTICE_CELLS if c.trial == kind and "linear" in (c.learner or "linear")
    )
    found = measured(replace(cell, replications=4))
    rates = [line.covered for line in found.coverages] + [one.came_true for one in found.advice]
    assert min(rates) >= 0.5
    assert cell.source.about in tables.every_cell(found, "these libraries")
    assert not found.coverages or "`" in manual.methods_table(found)


REPLAYED = [
    Cell("pair", "heavy", 200, "linear", "rmse r2", {"test_size": 0.25}),
    Cell("pair", "series", 200, "linear", "mae"),
    Cell("pair", "class groups", 200, "linear", "f1 roc_auc", {"repeats": 1}),
    Cell("cv", "rare", 200, "linear", "accuracy log_loss", {"weight": "w", "repeats": 1}),
    Cell("bootstrap", "gaussian", 60, "linear", "mse", {"draws": 20}),
    Cell("compare", "rival values", 60, "linear", "mae"),
]


@pytest.mark.parametrize("cell", REPLAYED, ids=lambda cell: cell.name)
def test_a_replay_of_stored_components_equals_the_real_command(cell, folder):
    (piece,) = store.pieces_of(cell, 2, folder)
    piece.run()
    for number, stored in enumerate(piece.read()["runs"]):
        for record, real in zip(stored, trials.replicate(cell, number), strict=True):
            blank = {"low": None, "high": None} | ({"found": None} if "found" in record else {})
            again = replay.replayed(record | blank)
            assert {key: again[key] for key in blank} == pytest.approx({k: real[k] for k in blank})


def test_a_changed_rule_needs_no_fit_but_a_changed_component_does(folder, monkeypatch):
    pieces = store.pieces_of(Cell("cv", "gaussian", 60, "linear", "mae"), 1, folder)
    assert store.unfinished(pieces) == pieces
    pieces[0].run()
    (record,) = pieces[0].read()["runs"][0]
    monkeypatch.setattr("resample_cli.inference.variance.corrected_variance", lambda *_: 1.0)
    monkeypatch.setattr(store, "rules_digest", lambda: "new")
    assert replay.replayed(record)["high"] > 2 * record["high"]
    assert store.unfinished(pieces) == []
    monkeypatch.setattr(Estimand, "row_variance", lambda *_: 2.0)
    assert store.unfinished(pieces) == pieces


def test_a_cell_whose_rules_decide_when_it_stops_is_run_again_after_a_change(folder, monkeypatch):
    cell = Cell("gate", "gaussian", 60, "linear", "mae", {"repeats": "auto"})
    pieces = store.pieces_of(cell, 1, folder)
    pieces[0].run()
    assert store.unfinished(pieces) == []
    monkeypatch.setattr(store, "rules_digest", lambda: "new")
    assert store.unfinished(pieces) == pieces


def test_without_the_room_for_a_long_tail_a_gate_passes_wrongly():
    cell = Cell("holdout", "heavy", 200, "linear", "mse", replications=100)
    records = [record for number in range(100) for record in store.recorded(cell, number)]
    with_room, without = (
        summarise([(cell, [replay.replayed(record, off) for record in records])]).coverages[0]
        for off in ((), ["long-tail"])
    )
    assert with_room.passed <= 0.1 < without.passed


@pytest.mark.parametrize("kind", ["gaps", "importance", "slices", "permutations"])
def test_the_trials_of_explanations_tell_a_planted_effect_from_none(kind):
    cell = next(cell for cell in EXPLAINING_CELLS if cell.trial == kind)
    found = measured(replace(cell, replications=3))
    assert found.coverages or found.powers
    assert all(line.covered > 0.5 for line in found.coverages)
    assert all(line.power["ours"] > 0.5 > line.false_alarms["ours"] for line in found.powers)


def test_a_pair_is_recorded_with_the_difference_that_its_rule_is_judged_by():
    cell = Cell("pair", "series", 200, "linear", "mae")
    for number in range(3):
        assert "next-stretch" in trials.replicate(cell, number)[1]["limits_set_by"]
