"""Isotonic regression of counts, by pooling adjacent violators.

SciPy has this too, and the tests compare with it, but importing SciPy takes longer than a whole
audit of a million rows.
"""

import numpy as np

from app.calibration.inputs import Floats, Ints


def isotonic(positives: Ints, counts: Ints) -> Floats:
    """The non-decreasing frequencies that are nearest to `positives / counts`."""
    sizes = np.ones_like(counts)
    # Pool every falling run at once, for as long as that shortens the list quickly.
    while True:
        rises = positives[:-1] * counts[1:] < positives[1:] * counts[:-1]
        starts = np.flatnonzero(np.concatenate([[True], rises]))
        if len(starts) > 0.9 * len(counts):
            break
        positives, counts, sizes = (np.add.reduceat(a, starts) for a in (positives, counts, sizes))
    pools: list[tuple[int, int, int]] = []
    for k, n, size in zip(positives.tolist(), counts.tolist(), sizes.tolist(), strict=True):
        while pools and pools[-1][0] * n >= k * pools[-1][1]:
            earlier = pools.pop()
            k, n, size = k + earlier[0], n + earlier[1], size + earlier[2]
        pools.append((k, n, size))
    positives, counts, sizes = np.array(pools).T
    return np.repeat(positives / counts, sizes)
