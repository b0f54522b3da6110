"""The short help, and the topics."""

import pytest
from harness import refused, run, values

from resample_cli.commands.table import COMMANDS
from resample_cli.report import CODES


@pytest.mark.parametrize("name", COMMANDS)
def test_the_short_help_has_at_most_a_dozen_options_of_its_own_command(name):
    shown = run(f"{name} -h")
    assert shown.code == 0 and f"  resample {name} " in shown.out.partition("Examples:")[2]
    assert shown.out.count("\n  -") == len(COMMANDS[name].main_options) <= 12
    assert set(COMMANDS[name].main_options) <= set(COMMANDS[name].takes)


@pytest.mark.slow
def test_each_topic_and_code_is_explained_without_markup():
    for topic, phrase in {
        "metrics": "recall(fpr=0.01)",
        "rules": "recall[sex=female] >= 0.7",
        "spec": "target_transform",
        "warnings": "possible-group",
        "leakage": "--ignore leakage",
    }.items():
        text = run(f"help {topic}").out
        assert phrase in text and "](" not in text and max(map(len, text.splitlines())) <= 80
    assert all(f"  {code}" in run("help warnings").out for code in list(CODES)[::9])
    refused("help leak", "Did you mean 'leakage'?")


def test_an_unknown_metric_gets_the_tasks_own_names():
    values()
    message = refused("cv data.csv Ridge --target y --metric qqq", "rmse", "resample help metrics")
    assert "neg_" not in message and "accuracy" not in message
