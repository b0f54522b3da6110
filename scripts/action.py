"""The step of action.yml that runs the user's command, and writes the job summary."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

# With --help, or as `init`, resample exits 0 and has judged nothing.
NO_RESULT = "**ERROR** resample gave no result (exit code {}). The job's log says why.\n"


def run(text: str, report: Path) -> int:
    try:
        words = shlex.split(text.replace("\\\n", " "))
    except ValueError as error:
        print(f"error: The command cannot be split into words: {error}.", file=sys.stderr)
        return 2
    words = words[1:] if words[:1] == ["resample"] else words
    has_format = any(word.partition("=")[0] == "--format" for word in words)
    words += ["--output", str(report), *([] if has_format else ["--format", "github"])]
    # With -P, a folder of the user's cannot stand in for the package.
    return subprocess.run([sys.executable, "-P", "-m", "resample_cli", *words]).returncode


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    report = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "report.md")
    code = run(os.environ["RESAMPLE_COMMAND"], report)
    if not report.exists():
        # Otherwise an earlier run's pass would stay in the pull request's comment.
        report.write_text(NO_RESULT.format(code), encoding="utf-8")
        code = code or 2
    append("GITHUB_STEP_SUMMARY", report.read_text(encoding="utf-8"))
    append("GITHUB_OUTPUT", f"exit-code={code}\nreport={report}\n")
    return code


if __name__ == "__main__":
    sys.exit(main())
