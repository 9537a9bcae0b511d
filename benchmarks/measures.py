"""How the benchmarks take a cost, and compare two."""

import resource
import statistics
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path


def cpu_of(command: Sequence[str | Path], *, check: bool) -> tuple[float, str]:
    """The CPU seconds of a command, and its output."""
    def children() -> float:
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    before = children()
    output = subprocess.run(command, capture_output=True, text=True, check=check).stdout
    return children() - before, output


def median_ratio(upper: Iterable[float], lower: Iterable[float]) -> float:
    """Compares costs round by round, so that a busy spell of the machine slows both sides of a ratio."""
    return statistics.median(a / b for a, b in zip(upper, lower))
