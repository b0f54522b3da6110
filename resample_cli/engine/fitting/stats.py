"""The time that a piece of work took, and the warnings that it raised."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from resample_cli.process import same_folder
from resample_cli.text.phrases import cause


@dataclass
class FitStats:
    """What a piece of work cost, and what the estimators said meanwhile."""

    kind: Literal["preprocess", "fit", "predict"] = "fit"
    seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def spent(self) -> Iterator[None]:
        start = time.perf_counter()
        with warnings.catch_warnings(record=True) as caught, same_folder():
            warnings.simplefilter("always")
            # Python itself hides these two.
            warnings.simplefilter("ignore", DeprecationWarning)
            warnings.simplefilter("ignore", ResourceWarning)
            yield
        self.seconds += time.perf_counter() - start
        self.warnings += dict.fromkeys(
            cause(w.message) for w in caught if isinstance(w.message, Warning)
        )
