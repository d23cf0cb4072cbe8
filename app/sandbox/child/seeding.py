"""Makes graded code draw the same random numbers in every run, so that luck decides no verdict."""

import random
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

# A generator that is made without a seed takes one from the last of these.
_seed_sources: list[random.Random] = [random.SystemRandom()]


def install() -> None:
    """Make generators without a seed take one from this module. Call it only in a sandbox.

    Neither numpy nor `random` has a setting for this, so three public functions of the standard
    library are replaced. numpy binds `secrets.randbits` when `numpy.random` is first imported,
    so this must be called before that.
    """
    seed_instance, seed_module = random.Random.seed, random.seed

    def randbits(k: int) -> int:
        return _seed_sources[-1].getrandbits(k)

    def or_default(seed: Any) -> Any:
        return randbits(128) if seed is None else seed

    secrets.randbits = randbits
    random.seed = lambda a=None, version=2: seed_module(or_default(a), version)
    random.Random.seed = (  # type: ignore[method-assign]
        lambda self, a=None, version=2: seed_instance(self, or_default(a), version)
    )


def seed_shared(seed: int) -> None:
    """Seed the generators behind `random.random` and `np.random.random`."""
    random.seed(seed)
    np.random.seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the shared generators, and any generator that is made without a seed in the block."""
    seed_shared(seed)
    _seed_sources.append(random.Random(f"entropy {seed}"))
    try:
        yield
    finally:
        _seed_sources.pop()
