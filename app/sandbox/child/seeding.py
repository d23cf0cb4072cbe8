"""Makes code draw the same random numbers in every run, so that no verdict is down to luck."""

import importlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def seed_shared(seed: int) -> None:
    """Seed the generators behind `random.random` and `np.random.random`."""
    random.seed(seed)
    np.random.seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the shared generators, and any that is made or reseeded without a seed meanwhile.

    Neither library has a setting for the latter, so this replaces where they get their entropy.
    """
    seed_shared(seed)
    entropy = random.Random(f"entropy {seed}").getrandbits
    seed_one, seed_common = random.Random.seed, random.seed

    def or_drawn(given: Any) -> Any:
        return entropy(128) if given is None else given

    replacements = [
        (importlib.import_module("numpy.random.bit_generator"), "randbits", entropy),
        (random.Random, "seed", lambda own, a=None, version=2: seed_one(own, or_drawn(a), version)),
        (random, "seed", lambda a=None, version=2: seed_common(or_drawn(a), version)),
    ]
    originals = [(owner, name, getattr(owner, name)) for owner, name, _ in replacements]
    try:
        for replacement in replacements:
            setattr(*replacement)
        yield
    finally:
        for original in originals:
            setattr(*original)
