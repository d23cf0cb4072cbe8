"""The calibration statistics that a lesson's expressions can call."""

from app.calibration import binomial, scores, temperature
from app.calibration import bins as binning
from app.expressions.limits import shape, whole
from app.expressions.operations import TOO_FEW, Operation

# Each function is wrapped so that its parameters have the names that the docs give them.
# fmt: off
OPERATIONS = (
    Operation("brier", "Brier score", lambda p, y: scores.brier(p, y)),
    Operation("log_loss", "Log loss", lambda p, y: scores.log_loss(p, y),
              why_not_finite="Something that was given probability 0 happened."),
    Operation("auc", "AUC", lambda p, y: scores.auc(p, y),
              why_not_finite="Ranking needs both outcomes."),
    Operation("brier_split", "Split the Brier score", lambda p, y: scores.brier_split(p, y)),
    Operation("ece", "Calibration error", lambda p, y, bins=10: binning.ece(p, y, whole(bins))),
    Operation("equal_width_edges", "Even edges", lambda n: binning.equal_width_edges(whole(n))),
    Operation("equal_count_edges", "Edges at quantiles",
              lambda p, n: binning.equal_count_edges(p, whole(n))),
    Operation("bin_ids", "Find the bin", lambda p, edges: binning.bin_ids(p, edges), follows=0),
    Operation("wilson", "Wilson interval", lambda k, n: binomial.wilson(k, n),
              elementwise=True, why_not_finite=TOO_FEW),
    Operation("binomial_cdf", "Chance of at most",
              lambda k, n, p: binomial.binomial_cdf(whole(k), shape(n)[0], float(p))),
    Operation("scale_temperature", "Scale by a temperature",
              lambda p, t: temperature.scale(p, float(t)), follows=0, keeps_unit=True),
    Operation("fit_temperature", "Fit a temperature",
              lambda p, y: temperature.best_temperature(p, y)),
)
# fmt: on
