"""The audit's reading, and `eighty audit`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn import metrics

from app.calibration import limits
from app.calibration.audit import audit
from app.calibration.figures import report
from app.calibration.figures.findings import present
from app.calibration.sample import SampleOptions, open_predictions, read_sample
from app.calibration.temperature import scale
from app.cli import main
from app.files import LESSONS
from tests.support import eighty
from tests.tables.test_workbooks import book_of, saved

PREDICTIONS = LESSONS / "audit" / "predictions.csv"


def run(text, *options):
    arguments = ["audit", "-", "--probability", "p", "--outcome", "y", *options]
    return CliRunner().invoke(main, arguments, input=text)


def audit_of(p, y, *bins):
    return audit(np.array(p, float), np.array(y, float), *bins)


@pytest.mark.parametrize("size", [4, 30, 2000])
@pytest.mark.parametrize("shape", [(1, 1), (0.1, 0.1), (0.5, 30)])
def test_a_truthful_model_is_seldom_accused(size, shape):
    rng = np.random.default_rng(size)
    draws = (rng.beta(*shape, size) for _ in range(200))
    accused = sum(audit_of(p, rng.random(size) < p).is_miscalibrated for p in draws)
    assert accused <= 0.05 * 200


@pytest.mark.parametrize(
    ("truth", "headline"),
    [
        (lambda p: p, "No clear miscalibration"),
        (lambda p: scale(p, 2), "Overconfident"),
        (lambda p: scale(p, 0.5), "Underconfident"),
        (lambda p: p * 0.8, "Probabilities too high"),
        (lambda p: 0.2 + p * 0.8, "Probabilities too low"),
        (lambda p: p + 0.1 * np.sin(4 * np.pi * p), "Miscalibrated in places"),
    ],
)
def test_the_headline_names_the_fault(truth, headline):
    rng = np.random.default_rng(1)
    p = rng.random(5000)
    assert report.headline(audit_of(p, rng.random(len(p)) < truth(p))) == headline


def test_four_sensors_show_nothing_but_forty_do():
    few, many = (audit_of([0.8] * 4 * times, [1, 0, 1, 0] * times) for times in (1, 10))
    assert report.headline(few) == "Too little data to tell"
    assert "could be chance" in report.reading(few)[0]
    assert report.headline(many) == "Probabilities too high"
    assert "more than chance explains" in report.reading(many)[0]


def test_ranking_below_guessing_prompts_a_check_of_the_label():
    assert "positive label" in " ".join(report.reading(audit_of([0.2, 0.8] * 20, [1, 0] * 20)))


def test_the_command_prints_the_scores_as_json():
    done = eighty("audit", PREDICTIONS, "--probability", "LINEAR", "--outcome", "odd", "--json")
    found = json.loads(done.stdout)
    p, y = np.loadtxt(PREDICTIONS, delimiter=",", skiprows=1, usecols=(0, 2), unpack=True)
    assert (found["n"], found["skipped"]) == (len(p), 0)
    assert [found[name] for name in ("mean_p", "mean_y", "brier", "log_loss", "auc")] == (
        pytest.approx([
            p.mean(), y.mean(), metrics.brier_score_loss(y, p), metrics.log_loss(y, p),
            metrics.roc_auc_score(y, p),
        ])
    )  # fmt: skip
    assert found["mcb"] - found["dsc"] + found["unc"] == pytest.approx(found["brier"])
    counts = np.histogram(p, np.arange(11) / 10)[0]
    assert [row["count"] for row in found["bins"]] == counts.tolist()


def test_undefined_is_null_and_infinite_is_inf_and_both_get_a_reason():
    text = "p,y\n0,1\n0.9,1\n,1\n"
    found = json.loads(run(text, "--json").stdout)
    assert (found["log_loss"], found["auc"], found["skipped"]) == ("inf", None, 1)
    assert found["bins"][1]["frequency"] is None
    printed = " ".join(run(text).stdout.split())
    assert "infinite 1 prediction gave probability 0" in printed
    assert "undefined Every outcome is the same" in printed
    assert "1 skipped for a missing value" in printed


def test_a_bad_value_stops_the_command_until_it_is_left_out():
    text = "p,y\n0.8,1\n0.3,0\n0.5,0.5\n"
    refused = run(text, "--json")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "row 4 has “0.5”." in refused.stderr
    assert "Fix the file, or add --leave-out." in refused.stderr
    found = json.loads(run(text, "--json", "--leave-out").stdout)
    assert (found["n"], found["left_out"]) == (2, 1)


def test_labels_need_the_positive_option():
    text = "p,y\n0.9,fail\n0.2,ok\n"
    assert "--positive" in run(text).stderr
    found = json.loads(run(text, "--positive", "fail", "--json").stdout)
    assert found["brier"] == pytest.approx(0.025)


def test_the_command_reads_the_chosen_sheet_of_a_workbook():
    book = book_of(["p", "y"], [0.9, True], [0.2, False])
    assert json.loads(run(saved(book), "--json").stdout)["brier"] == pytest.approx(0.025)
    book.create_sheet("Notes").append(["By the lab"])
    assert "“Sheet”, “Notes”. Use --sheet NAME." in run(saved(book)).stderr
    assert "2 rows used" in run(saved(book), "--sheet", "Sheet").stdout


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0,1\n0.9,1\n0.2,0\n", ("0", "1")),
        ("0,1\n0.9,1\n0.2,0\n", ("1", "2")),
        ("0,1\n1,0.9\n0,0.2\n", ("2", "1")),
        (",0,1\n0,0.9,1\n1,0.2,0\n", ("0", "1")),
        (",0,1\n0,0.9,1\n1,0.2,0\n", ("2", "3")),
        ("0,1,2\n0.9,1,7\n0.2,0,7\n", ("Column 1", "Column 2")),
    ],
)
def test_the_header_of_unnamed_pandas_columns_is_no_prediction(text, columns):
    found = json.loads(
        run(text, "--probability", columns[0], "--outcome", columns[1], "--json").stdout
    )
    assert (found["n"], found["brier"]) == (2, pytest.approx(0.025))
    assert "read as the header" in found["notes"][0]


def test_numbers_that_are_also_headings_are_not_guessed_at():
    refused = run("0,1,2\n0.9,1,0\n0.2,0,1\n", "--probability", "1", "--outcome", "2")
    assert "headings or their numbers" in refused.stderr


def test_the_bins_can_be_chosen():
    done = run("p,y\n0.1,0\n0.2,1\n0.3,0\n0.9,1\n", "--json", "--bins", "2", "--strategy", "count")
    assert [row["count"] for row in json.loads(done.stdout)["bins"]] == [2, 2]


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    assert "which is the limit" in run("p,y\n0.9,1\n0.2,0\n").stderr


def test_a_cell_cannot_send_codes_to_the_terminal():
    assert "\a" not in run("p,y\n0.9,1\n0.1,0\n\a,1\n").stderr


def test_many_near_certain_predictions_that_came_true_are_enough_data():
    assert report.headline(audit_of(np.full(600, 0.999), np.ones(600))) == "No clear miscalibration"


def test_the_other_outcomes_probabilities_are_not_called_overconfident():
    backwards = audit_of(np.tile([0.9, 0.1], 50), np.tile([0, 1], 50))
    assert report.headline(backwards) == "The probabilities point the wrong way"


def test_outcomes_that_only_repeat_the_models_calls_are_queried():
    p = np.linspace(0.01, 0.99, 100)
    assert "own predicted label" in " ".join(report.reading(audit_of(p, (p > 0.5) * 1.0)))
    assert "own predicted label" not in " ".join(report.reading(audit_of(p, np.arange(100.0) % 2)))


@pytest.mark.parametrize(("bins", "advised"), [(10, True), (2, False)])
def test_fewer_bins_are_advised_when_enough_rows_are_spread_thin(bins, advised):
    rng = np.random.default_rng(1)
    p = rng.random(200)
    reading = report.reading(audit_of(p, (rng.random(200) < p) * 1.0, bins))
    assert ("With fewer bins" in " ".join(reading)) == advised


def test_a_group_called_blank_does_not_hide_the_group_without_a_name():
    sheet = open_predictions(b"p,y,site\n0.8,1,(blank)\n0.3,0,\n0.6,1,\n")
    result = present(read_sample(sheet, SampleOptions(0, 1, group=2)), "", 10, "width")
    counts = {group["name"]: group["count"] for group in result["groups"]}
    assert counts == {"(empty cell)": "2", "(blank)": "1"}
