"""How often the audit calls a model miscalibrated, for truthful models and faulty ones.

`python -m tests.calibration.simulation` prints the tables of docs/audit.md.
"""

from functools import cache

import numpy as np

from app.calibration.audit import audit
from app.calibration.temperature import scale


@cache
def forest_forecasts():
    """What a default random forest says of rows that it was not trained on."""
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier

    x, y = make_classification(5500, weights=[0.8], random_state=0)
    return RandomForestClassifier(random_state=0).fit(x[:500], y[:500]).predict_proba(x[500:])[:, 1]


SHAPES = {
    "Uniform": lambda rng, size: rng.random(size),
    "Mostly near 0 or 1": lambda rng, size: rng.beta(0.1, 0.1, size),
    "Mostly near 0.5": lambda rng, size: rng.beta(20, 20, size),
    "Rare, 1.6%": lambda rng, size: rng.beta(0.5, 30, size),
    "Very rare, 0.2%": lambda rng, size: rng.beta(0.5, 250, size),
    "Always 0.304": lambda rng, size: np.full(size, 0.304),
    "Random forest": lambda rng, size: rng.choice(forest_forecasts(), size),
}
FAULTS = {
    "Uniform, temperature 1.5": ("Uniform", lambda p: scale(p, 1.5)),
    "Uniform, temperature 0.67": ("Uniform", lambda p: scale(p, 1 / 1.5)),
    "Uniform, a tenth too high": ("Uniform", lambda p: 0.9 * p),
    "Uniform, a ripple of 0.05": ("Uniform", lambda p: p + 0.05 * np.sin(4 * np.pi * p)),
    "Rare, twice as common as stated": ("Rare, 1.6%", lambda p: 2 * p),
    "Very rare, twice as common as stated": ("Very rare, 0.2%", lambda p: 2 * p),
    "Random forest, temperature 0.67": ("Random forest", lambda p: scale(p, 1 / 1.5)),
}


def shares_accused(shape, size, runs, truth=lambda p: p, strategy="width"):
    """Of the same samples, unrounded and rounded to two decimals."""
    rng, accused = np.random.default_rng(size), np.zeros(2)
    for _ in range(runs):
        p = SHAPES[shape](rng, size)
        y = (rng.random(size) < truth(p)).astype(float)
        accused += [audit(q, y, strategy=strategy).is_miscalibrated for q in (p, p.round(2))]
    return accused / runs


def print_table(models, runs, strategy="width"):
    print(f"\n| Bins of equal {strategy} |", *(f"{size:,} rows |" for size in runs))
    for name, (shape, truth) in models.items():
        found = (shares_accused(shape, size, runs[size], truth, strategy) for size in runs)
        print(f"| {name} |", *(f"{100 * a:.1f} / {100 * b:.1f} |" for a, b in found), flush=True)


if __name__ == "__main__":
    truthful = {shape: (shape, lambda p: p) for shape in SHAPES}
    print_table(truthful, {100: 1000, 1000: 1000, 10_000: 500, 100_000: 200})
    print_table(truthful, {100: 300, 1000: 300, 10_000: 200, 100_000: 50}, "count")
    print_table(FAULTS, {100: 200, 1000: 200, 10_000: 100, 100_000: 20})
