"""What is asked of git. Nothing here changes the repository, its index or its working tree."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from resample_cli.errors import InputError

# The user's settings must not run hooks, thin out the copy, or write beside the real index.
_SETTINGS = ("core.hooksPath=" + os.devnull, "core.sparseCheckout=false", "core.splitIndex=false",
             "core.fsmonitor=false")  # fmt: skip


def _git(*arguments: str, folder: Path | None = None, **environment: str) -> str:
    """Raises CalledProcessError if git fails, and OSError if there is no git."""
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    inherited = dict(os.environ)
    if "GIT_WORK_TREE" not in inherited:
        # A hook gets GIT_DIR alone, with which git takes any folder for the top of the checkout.
        inherited.pop("GIT_DIR", None)
    done = subprocess.run(
        ["git", *settings, *arguments],
        cwd=folder,
        env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    return os.fsdecode(done.stdout).removesuffix("\n")


def current_commit() -> str | None:
    """None outside a checkout, and before its first commit."""
    try:
        return _git("rev-parse", "--verify", "--quiet", "HEAD")
    except (OSError, subprocess.CalledProcessError):
        return None


def differing(commit: str, root: Path) -> list[Path]:
    """The tracked files that are not in the working tree as they are in this commit."""
    names = _git("diff", "--name-only", "--no-renames", "-z", commit, "--", folder=root)
    return [root / name for name in names.split("\0") if name]


def mentioning(text: str, root: Path) -> list[Path]:
    """The tracked text files that hold these very characters."""
    try:
        names = _git("grep", "-lIFz", "-e", text, folder=root)
    except subprocess.CalledProcessError:
        # It exits with 1 if there is none.
        return []
    return [root / name for name in names.split("\0") if name]


def is_head(commit: str, root: Path) -> bool:
    return _git("rev-parse", "HEAD", folder=root) == commit


def is_dirty() -> bool | None:
    """Whether a tracked file has changed since the last commit. None if git cannot tell."""
    try:
        return bool(_git("status", "--porcelain", "--untracked-files=no"))
    except (OSError, subprocess.CalledProcessError):
        return None


def root_of(folder: Path) -> Path:
    """The top of the checkout that holds a folder."""
    try:
        return Path(_git("rev-parse", "--show-toplevel", folder=folder)).resolve()
    except OSError as error:
        raise InputError("--against needs git, and it cannot be run.", "Install git.") from error
    except subprocess.CalledProcessError as error:
        raise InputError(
            f"--against needs a git checkout. Git says: {_said(error)}",
            "Run it in the repository that holds the spec.",
        ) from error


def commit_of(revision: str, root: Path) -> str:
    try:
        wanted = f"{revision}^{{commit}}"
        return _git("rev-parse", "--verify", "--quiet", "--end-of-options", wanted, folder=root)
    except subprocess.CalledProcessError as error:
        problem = f"Git knows no revision {revision!r}"
        if _git("rev-parse", "--is-shallow-repository", folder=root) == "true":
            raise InputError(
                f"{problem} in this shallow clone.",
                "Fetch the history, as with `git fetch --unshallow origin "
                "'+refs/heads/*:refs/remotes/origin/*'`. On GitHub, give actions/checkout "
                "`fetch-depth: 0`; on GitLab, set `GIT_DEPTH: 0` and fetch the branch.",
                "--against",
            ) from error
        raise InputError(
            f"{problem}.",
            "Check it with `git branch --all`. A branch of the remote needs `git fetch origin` "
            "first, and is written as in origin/main.",
            "--against",
        ) from error


def copy_tree(commit: str, root: Path, destination: Path) -> None:
    """Write a commit's files into a new folder, through an index of its own beside that."""
    index = str(destination.with_name("index"))
    destination.mkdir()
    try:
        _git("read-tree", commit, folder=root, GIT_INDEX_FILE=index)
        prefix = f"--prefix={destination.as_posix()}/"
        _git("checkout-index", "--all", prefix, folder=root, GIT_INDEX_FILE=index)
    except subprocess.CalledProcessError as error:
        raise InputError(
            f"The files of {commit[:12]} cannot be read. Git says: {_said(error)}",
            "Fetch that revision in full.",
            "--against",
        ) from error


def tracked(root: Path, patterns: Sequence[str]) -> list[str]:
    """The files in the index that match any of these patterns."""
    return _git("ls-files", "-z", "--", *patterns, folder=root).split("\0")[:-1]


def untracked(root: Path) -> list[str]:
    """The files and whole folders that git does not track, ignored or not, from the root."""
    found = _git("ls-files", "--others", "--directory", "-z", folder=root)
    return [name.rstrip("/") for name in found.split("\0") if name]


def _said(error: subprocess.CalledProcessError) -> str:
    return " ".join(os.fsdecode(error.stderr).split())[:400]
