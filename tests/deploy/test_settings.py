import re
from dataclasses import fields

import pytest

from app.settings import Settings, SettingsError
from tests.support import PROJECT


def test_every_setting_is_in_the_manual():
    table = re.findall(
        r"^\| `EIGHTY_(\w+)`", (PROJECT / "docs/deploying.md").read_text("utf-8"), re.M
    )
    names = [setting.name.upper() for setting in fields(Settings)]
    assert sorted(table) == sorted([*names, "DISABLE_PLUGINS"])  # app/plugins.py reads that one.


def test_an_option_wins_over_a_variable_and_that_over_the_default(monkeypatch):
    monkeypatch.setenv("EIGHTY_PORT", "9000")
    monkeypatch.setenv("EIGHTY_HOST", "::")
    monkeypatch.setenv("EIGHTY_ROSTER_ONLY", "True")
    monkeypatch.setenv("EIGHTY_RATE_LIMIT", "")
    settings = Settings.load(port=9001, host=None)
    assert (settings.address, settings.roster_only, settings.rate_limit) == (
        "http://[::1]:9001",
        True,
        20,
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EIGHTY_PORT", "70000"),
        ("EIGHTY_PORT", "eighty"),
        ("EIGHTY_ROSTER_ONLY", "ture"),
        ("EIGHTY_SANDBOX", "none"),
        ("EIGHTY_URL", "example.edu/stats101"),
        ("EIGHTY_URL", "https://example.edu/?x"),
        ("EIGHTY_URL", "https://example.edu:port/"),
        ("EIGHTY_URL", "https://[example/"),
        ("EIGHTY_DATABASE_URL", "mysql://me:hunter2@host/db"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_shown(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=f"{name} must be (a |one of|like)") as raised:
        Settings.load()
    assert "hunter2" not in str(raised.value)
