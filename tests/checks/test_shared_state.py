"""Models whose answers rest on something else than their training rows and the row at hand."""

import sys

import pytest
from harness import metric, report, spec, values, write


@pytest.mark.slow
def test_the_cache_knows_the_variables_that_a_script_reads(monkeypatch):
    values(40)
    write(
        "fit.py",
        """
        import os, sys

        open(sys.argv[1]).read()
        count = len(open(sys.argv[2]).readlines()) - 1
        open(sys.argv[3], "w").write("prediction\\n" + (os.environ["GUESS"] + "\\n") * count)
        """,
    )
    command = f"{sys.executable} fit.py {{train}} {{test}} {{out}}"
    spec(models={"m": {"command": command, "deps": []}})

    def error(guess):
        monkeypatch.setenv("GUESS", guess)
        found = report("holdout data.csv spec.yaml --metric mae --cache c")
        return metric(found, "mae")["estimate"]

    assert error("20") < 3 < 15 < error("0")
