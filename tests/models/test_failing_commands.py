"""A program that fails, hangs or writes nonsense gives exit 4, and leaves nothing behind."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import classes, run, spec, values, write
from processes import start, wait_until

from resample_cli.models.command.process import watched

LINE = "cv data.csv spec.yaml --folds 3 --repeats 1"
# Each test row gets the line $2, under the header $1.
ANSWER = 'answer() { echo "$1"; sed "1d; s/.*/$2/" "$TEST"; }'


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr("tempfile.tempdir", None)
    return tmp_path / "temporary"


def script(text, **keys):
    write("fit.sh", f'TEST="$2"\nOUT="$3"\n{ANSWER}\n{text}\n')
    spec(models={"m": {"command": "sh fit.sh {train} {test} {out}", **keys}})


def failure(flags=""):
    result = run(f"{LINE} {flags}")
    assert result.code == 4, result.out + result.err
    return " ".join(result.err.split())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('answer prediction no > "$OUT"; exit 3', "exited with code 3"),
        ("kill -9 $$", "killed by signal 9"),
        ("true", "wrote no file"),
        (': > "$OUT"', "no UTF-8 CSV"),
        ('answer prediction no | sed 2d > "$OUT"', "39 lines for 40 test rows"),
        ('answer no no | sed 1d > "$OUT"', "needs a header"),
        ('answer prediction maybe > "$OUT"', "predicted 'maybe'"),
        ('answer p_maybe 0.5 > "$OUT"', "'p_maybe'"),
        ('answer p_yes 1.7 > "$OUT"', "not within 0 to 1"),
        ('answer p_yes NA > "$OUT"', "is 'NA'"),
        ('answer p_no,p_yes 0.7,0.7 > "$OUT"', "add up to 1.4"),
        (r"""answer prediction,p_no no,0.1 | sed '2s/.*/yes,0.9/' > "$OUT" """, "mixed up"),
    ],
)
def test_a_failure_names_its_cause_the_split_and_the_end_of_standard_error(text, words, temporary):
    classes()
    script(f"seq 1000 >&2; echo the last words >&2; {text}")
    said = failure()
    assert words in said and "the last words" in said and "(in split 0)" in said
    assert not list(temporary.iterdir())


def test_a_metric_of_probabilities_says_what_to_write():
    classes()
    script('answer prediction no > "$OUT"')
    assert "p_yes" in failure("--metric roc_auc")


def test_debug_keeps_the_files_and_prints_a_command_that_runs():
    values()
    script('wc -l < "$1"; exit 5')
    result = run(f"{LINE} --debug")
    command = re.search("by hand: (.*)", result.err)[1]
    by_hand = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (result.code, by_hand.returncode, int(by_hand.stdout)) == (4, 5, 1 + 53)


HANGS = "sleep 600 & echo $$ $! >> pids; wait"


def living():
    """The shells and their children that have not ended."""
    pids = Path("pids").read_text().split()
    states = (Path(f"/proc/{pid}/stat") for pid in pids)
    return [state for state in states if state.exists() and " Z " not in state.read_text()]


needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="there is no /proc")


@needs_proc
@pytest.mark.parametrize("text", [HANGS, f"exec timeout 700 sh -c '{HANGS}'"])
def test_a_timeout_ends_the_command_and_its_children(text):
    values()
    script(text, timeout=0.5)
    assert "`timeout` of 0.5 s" in failure()
    wait_until(lambda: not living())


@needs_proc
@pytest.mark.slow
@pytest.mark.parametrize(
    ("sent", "flags", "code"),
    [(signal.SIGINT, "", 130), (signal.SIGINT, "--jobs 2", 130), (signal.SIGKILL, "", -9)],
)
def test_an_interruption_ends_the_command_and_its_children(sent, flags, code, temporary):
    values()
    script(HANGS)
    process = start(f"{LINE} {flags}")
    wait_until(lambda: Path("pids").exists() and len(living()) >= 2)
    os.killpg(process.pid, sent)
    process.communicate(timeout=60)
    assert process.returncode == code
    wait_until(lambda: not living() and not list(temporary.glob("resample-*")))


def test_commands_run_one_at_a_time_unless_jobs_are_given():
    values()
    script('mkdir lock || exit 1; sleep 0.4; rmdir lock; answer prediction 20 > "$OUT"')
    assert run("cv data.csv spec.yaml --folds 6 --repeats 1").code == 0


@needs_proc
def test_a_command_ends_with_its_group_even_if_nothing_waits_for_it():
    with watched(Path("absent").resolve()) as group:
        command = subprocess.Popen(["sleep", "600"], process_group=group)
    assert command.wait(timeout=30) == -signal.SIGKILL
