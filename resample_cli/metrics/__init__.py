"""The metrics: their formulas, what they need, their direction and their range."""

from resample_cli.metrics.metric import Metric
from resample_cli.metrics.registry import ALIASES, METRICS, canonical
