"""What every benchmark shares: a row of results, and timing in turns."""

import math
import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    unit: str
    beside: str = ""
    """The peer's figure from the same run, in words."""
    target: str = ""
    met: bool | None = None

    def __str__(self):
        value = f"{self.value:,.0f}" if self.value >= 1000 else f"{self.value:.4g}"
        verdict = {True: " (met)", False: " (MISSED)", None: ""}[self.met]
        return f"| {self.what} | {value} {self.unit} | {self.beside} | {self.target}{verdict} |"


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1]


def median_ms(contenders, rounds):
    """Time each of {name: callable} in turns, so that load hits all alike, after one warm-up."""
    times = {name: [] for name in contenders}
    for turn in range(rounds + 1):
        for name, act in contenders.items():
            began = time.perf_counter()
            act()
            if turn:
                times[name].append((time.perf_counter() - began) * 1000)
    return {name: statistics.median(taken) for name, taken in times.items()}
