"""What the audit lesson says in words must hold for its data, should that be made again."""

import numpy as np

from app.calibration.audit import audit
from app.calibration.figures.report import headline
from app.calibration.temperature import best_temperature, scaled_log_loss
from app.files import LESSONS
from app.tables.table import read_columns

DATA = read_columns((LESSONS / "audit" / "predictions.csv").read_bytes())


def audit_of(model, rows=slice(None)):
    return audit(DATA[model][rows], DATA["odd"][rows])


def test_the_network_ranks_better_and_scores_better_but_is_overconfident():
    network, linear = audit_of("network"), audit_of("linear")
    assert (headline(network), headline(linear)) == ("Overconfident", "No clear miscalibration")
    assert network.auc > linear.auc
    assert network.brier < linear.brier
    assert network.split.mcb > linear.split.mcb


def test_a_temperature_helps_the_network_and_hardly_moves_the_linear_model():
    def held_out_gain(model):
        fit, test = ((DATA[model][m], DATA["odd"][m]) for m in (fitting, ~fitting))
        return scaled_log_loss(*test, 1) - scaled_log_loss(*test, best_temperature(*fit))

    fitting = DATA["split"] == "fit"
    assert held_out_gain("network") > 0.1
    assert np.abs(held_out_gain("linear")) < 0.002


def test_the_ink_groups_err_in_opposite_directions():
    found = [headline(audit_of("linear", DATA["ink"] == ink)) for ink in ("heavy", "light")]
    assert found == ["Probabilities too high", "Probabilities too low"]
