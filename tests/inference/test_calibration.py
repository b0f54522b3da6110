"""A seeded miniature of the calibration study, which shows too that its checks can fail."""

from dataclasses import replace

import pytest

from calibration import manual, store, tables, trials
from calibration import trial as trial_module
from calibration.cells import EXPLAINING_CELLS, PARTS, PRACTICE_CELLS, Cell
from calibration.populations import POPULATIONS
from calibration.summary import summarise
from calibration.trial import Trial
from resample_cli.inference.estimands.estimand import Estimand
from resample_cli.inference.estimands.held_out import Design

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


def test_intervals_cover_and_gates_hold():
    (line,) = measured(INTERVALS).coverages
    assert line.covered >= 0.92
    assert line.passed <= 0.05
    assert 0.95 <= line.relative_width <= 1.15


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
    assert 0.3 < sum(one.set_aside for one in POPULATIONS.values()) / len(POPULATIONS) < 0.4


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


def test_a_change_reruns_only_the_cells_that_ran_the_changed_file(folder, monkeypatch):
    cells = [Cell(trial, "gaussian", 60, "linear", "mae") for trial in ("holdout", "bootstrap")]
    pieces = [store.pieces_of(cell, 1, folder) for cell in cells]
    for (piece,) in pieces:
        assert store.unfinished([piece]) == [piece]
        piece.run()
    assert [store.unfinished(own) for own in pieces] == [[], []]
    real = store._file_digest
    monkeypatch.setattr(
        store, "_file_digest", lambda file: "new" if file.endswith("/risk.py") else real(file)
    )
    assert [store.unfinished(own) for own in pieces] == [[], pieces[1]]


def test_comments_and_docstrings_are_no_change():
    before = store.code_digest("def f():\n    return 1")
    assert store.code_digest('def f():\n    "One."\n    return 1  # always') == before
    assert store.code_digest("def f():\n    return 2") != before


@pytest.mark.parametrize("kind", ["gaps", "importance", "slices", "permutations"])
def test_the_trials_of_explanations_tell_a_planted_effect_from_none(kind):
    cell = next(cell for cell in EXPLAINING_CELLS if cell.trial == kind)
    found = measured(replace(cell, replications=3))
    assert found.coverages or found.powers
    assert all(line.covered > 0.5 for line in found.coverages)
    assert all(line.power["ours"] > 0.5 > line.false_alarms["ours"] for line in found.powers)
