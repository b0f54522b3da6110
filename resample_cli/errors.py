"""The exceptions that reach users."""


class ResampleError(Exception):
    """A problem with a message that says where, why and what to do."""

    exit_code = 4

    def __init__(
        self, problem: str, remedy: str = "", where: str = "", *, is_in_code: bool = False
    ) -> None:
        """`is_in_code` says that the fault is in somebody's code, so that a traceback helps."""
        super().__init__(problem, remedy, where)
        self.problem = problem
        self.remedy = remedy
        self.where = where
        self.is_in_code = is_in_code

    def __str__(self) -> str:
        located = f"{self.where}: {self.problem}" if self.where else self.problem
        return f"{located}\n{self.remedy}" if self.remedy else located


class InputError(ResampleError):
    """The command line, the spec or the data cannot be used."""

    exit_code = 2


class FitFailure(Exception):
    """Why one fit failed, in our own words. The engine reports it as it does a library's error."""


class ModelError(ResampleError):
    """No model could be fitted, or the process that was fitting one died."""


def replaced_input_error(output: str) -> InputError:
    return InputError("Writing here would replace an input.", "Choose another name.", output)


# What the user's code may end in. Its sys.exit() is a failure like any other, not our exit code.
USER_FAILURES = (Exception, SystemExit)
