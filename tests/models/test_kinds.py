"""A new kind of model is one file and one row: this test's kind needs nothing else."""

from dataclasses import dataclass

import numpy as np
import pytest
from harness import metric, refused, report, values, write

from resample_cli.engine.given_model import GivenModel
from resample_cli.models import kinds
from resample_cli.models.written import Written

pytestmark = pytest.mark.slow


@dataclass
class Always:
    value: float

    def predict(self, rows):
        return np.full(len(rows), self.value)


class FixedModel(GivenModel):
    def query(self, dataset, rows):
        return rows


@dataclass(frozen=True)
class Fixed(Written):
    """A file that holds the one number which the model always predicts."""

    value: float

    def task(self):
        return "regression"

    def build(self, features, setting):
        return FixedModel(
            name=self.name,
            predictor=Always(self.value),
            gives_probabilities=False,
            gives_ranking=False,
        )


@pytest.fixture
def with_the_kind():
    row = (lambda path: path.endswith(".fixed"), lambda path: [Fixed("fixed", np.loadtxt(path))])
    kinds.WHOLE_FILES.append(row)
    yield
    kinds.WHOLE_FILES.remove(row)


def test_a_new_kind_decides_the_task_and_is_named_in_an_error(with_the_kind):
    values()
    write("far.fixed", "100")
    assert metric(report("cv data.csv far.fixed --target y"), "mae")["estimate"] > 70
    refused("compare data.csv GaussianNB far=far.fixed --target y", "do not share one task")


@pytest.mark.parametrize("plan", ["", "--group g", "--repeats auto", "--cache cache -o page.html"])
def test_a_new_kind_is_scored_compared_and_gated(with_the_kind, plan):
    frame = values(g=np.arange(80) % 20)
    write("far.fixed", "100")
    line = f"compare data.csv Ridge far=far.fixed --target y --metric mae {plan} --require"
    found = report(f"{line} 'far.mae <= Ridge.mae'", code=1)
    assert metric(found, "mae", "far")["estimate"] == pytest.approx((100 - frame.y).abs().mean())
    assert (found["verdict"]["winner"], found["outcome"]) == ("Ridge", "fail")
