import json
import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine, text

from app.blocks.base import Attempt, Fields
from app.classes.regrading import RegradePreview, RegradeScope
from app.classes.roster import Details
from app.db import opening, schema
from app.db.database import FILE_NAME, Database
from app.db.store import Records
from app.settings import Settings, SettingsError
from tests.db.formats.make import ANONYMOUS_COOKIE, LINK, SESSION, fill

FORMATS = sorted((Path(__file__).parent / "formats").glob("*.sqlite3"))

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "next", "{}"
def upgrade():
    op.add_column("classes", sa.Column("term", sa.Text))
    {}
"""


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Stands in for a later Eighty, with one more migration."""

    def release(last_line="pass"):
        folder = shutil.copytree(opening.MIGRATIONS, tmp_path / "migrations")
        source = NEXT_MIGRATION.format(schema.REVISION, last_line)
        (folder / "versions" / "next.py").write_text(source)
        monkeypatch.setattr(opening, "MIGRATIONS", folder)
        monkeypatch.setattr(schema, "REVISION", "next")

    return release


def differences(database):
    with database.engine.connect() as connection:
        return compare_metadata(MigrationContext.configure(connection), schema.metadata)


def install(fixture, settings):
    """Make the database that a past Eighty would have left, on either kind of server."""
    settings.data.mkdir()
    if not settings.database_url:
        shutil.copy(fixture, settings.data / FILE_NAME)
        return
    source = create_engine(f"sqlite:///{shutil.copy(fixture, settings.data)}")
    target, tables = Database(settings).engine, MetaData()
    with source.connect() as old, target.begin() as new:
        options = config.Config(attributes={"connection": new})
        options.set_main_option("script_location", str(opening.MIGRATIONS))
        command.upgrade(options, fixture.stem)
        tables.reflect(new)
        for table in tables.sorted_tables:
            new.execute(table.delete())
            for row in old.execute(table.select()).mappings():
                new.execute(table.insert(), dict(row))
        new.execute(text("SELECT setval('attempts_id_seq', max(id)) FROM attempts"))
    source.dispose()
    target.dispose()


def test_todays_format_has_a_fixture():
    assert FORMATS[-1].stem == schema.REVISION


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.stem)
def test_every_past_format_opens_with_its_work_and_sessions(fixture, settings):
    install(fixture, settings)
    with closing(Records(settings)) as records:
        assert differences(records._database) == []
        zoe = records.access.session_account(SESSION)
        assert records.access.link_account(LINK) == zoe
        assert records.classes.person(zoe.id).details == Details(
            "Zoë", "zoe@example.edu", "007", "zoe"
        )
        for learner in (zoe.id, records.access.digest(ANONYMOUS_COOKIE)):
            lesson = records.learners.history(learner)["demo"]
            item = lesson.items["q"]
            assert (lesson.position, lesson.seen) == ("two", {"one", "two"})
            assert (item.draft.get("answer"), item.state) == ("½", {"hints": 1})
            assert item.attempts[0].attempt == Attempt("0.3", False, "gap", {"seed": 7})
            assert records.save(learner, "demo", "q", attempt=Attempt("1", False)).saved.passed


@pytest.mark.parametrize("replaced", ['x = {"replaced": ["100% é"]}', ""])
def test_code_that_the_first_format_kept_after_a_reset_is_an_earlier_draft(settings, replaced):
    install(FORMATS[0], settings)
    engine, draft = Database(settings).engine, {"code": ["pass"], "replaced": [replaced]}
    with engine.begin() as connection:
        connection.execute(text("UPDATE work SET draft = :draft"), {"draft": json.dumps(draft)})
    engine.dispose()
    with closing(Records(settings)) as records:
        zoe = records.access.session_account(SESSION).id
        saved = records.progress(zoe, "demo", ["q"]).saved["q"]
    assert saved.draft == Fields({"code": ["pass"]})
    expected = [Fields({"code": [replaced]})] if replaced else []
    assert [earlier.fields for earlier in saved.earlier] == expected


def test_rows_without_a_parent_in_the_first_format_are_kept(settings):
    install(FORMATS[0], settings)
    engine = Database(settings).engine
    with engine.begin() as connection:
        for statement in (
            "DELETE FROM classes",
            "INSERT INTO places VALUES ('erased', 'demo', 'one', 'one', 1)",
            "INSERT INTO links VALUES ('digest', 'only a link', 'device', 1)",
            "INSERT INTO sign_ins VALUES ('digest', 'only a session', 'device', 1)",
            "INSERT INTO regrades VALUES ('erased', 1, 1, '', 'v2', '{}')",
            "INSERT INTO regrades VALUES ('erased', 99, 1, '', 'v2', '{}')",
        ):
            connection.execute(text(statement))
    engine.dispose()
    with closing(Records(settings)) as records:
        [recovered] = records.classes.all()
        [zoe] = records.classes.people(recovered.id)
        assert recovered.name.startswith("Recovered class")
        assert records.progress(zoe.id, "demo").passed == {"q"}
        assert records.progress("erased", "demo").position == "one"
        assert records.access.has_device_link("only a link")
        assert records.access.other_devices("only a session", own="") == 1
        preview = records.regrades.preview(RegradeScope(recovered.id, "demo", "q", "v2"))
        assert preview == RegradePreview(outdated=2, waiting=0, ungradable=0, changes=[])
        records.classes.delete(recovered.id)
        assert not records.learners.has_work(zoe.id)


def test_a_migration_that_rebuilds_a_parent_table_keeps_its_children(settings, records, release):
    fill(records)
    release('with op.batch_alter_table("accounts") as t: t.alter_column("id", type_=sa.String)')
    with closing(Records(settings)) as upgraded:
        zoe = upgraded.access.session_account(SESSION)
        assert upgraded.progress(zoe.id, "demo").passed == {"q"}


def test_a_migration_that_leaves_a_row_without_its_parent_is_undone(settings, records, release):
    fill(records)
    release("op.execute('DELETE FROM classes')")
    with pytest.raises(SettingsError, match=r"Cannot open the database.*people"):
        Records(settings)
    assert len(records.classes.all()) == 1


def test_the_migrations_make_the_tables_that_the_schema_describes(settings):
    settings.data.mkdir()
    database = Database(settings)
    with database.engine.begin() as connection:
        opening.upgrade(connection)
        assert MigrationContext.configure(connection).get_current_revision() == schema.REVISION
    assert differences(database) == []
    database.engine.dispose()


@pytest.mark.parametrize("is_upgrade", [False, True], ids=["new", "behind"])
def test_opening_many_times_at_once_migrates_once(settings, release, is_upgrade):
    if is_upgrade:
        Records(settings).close()
        release()
    with ThreadPoolExecutor(6) as pool:
        opened = list(pool.map(Records, [settings] * 6))
    assert len({records.secret for records in opened}) == 1
    assert len(differences(opened[0]._database)) == is_upgrade
    for records in opened:
        records.close()


def test_a_failed_migration_changes_nothing(settings, records, release):
    release("op.execute('not SQL')")
    with pytest.raises(SettingsError, match="Cannot open the database"):
        Records(settings)
    assert differences(records._database) == []


def test_records_of_a_newer_eighty_are_refused(settings, records, release, monkeypatch):
    release()
    Records(settings).close()
    monkeypatch.undo()
    with pytest.raises(SettingsError, match="written by a newer Eighty"):
        Records(settings)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("notes " * 100)
    with pytest.raises(SettingsError, match=r"eighty\.db: file is not a database"):
        Records(Settings(data=tmp_path))
    assert (tmp_path / FILE_NAME).read_text() == "notes " * 100


@pytest.mark.skipif(os.name != "posix", reason="Windows has no file modes.")
def test_the_records_and_their_secret_are_private_to_their_owner(tmp_path):
    with closing(Records(Settings(data=tmp_path / "data"))) as records:
        records.save_position("ada", "demo", "one")
        paths = [tmp_path / "data", *(tmp_path / "data").iterdir()]
        assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0, 0]


def test_a_restored_copy_goes_back_to_a_write_ahead_log(tmp_path):
    shutil.copy(FORMATS[-1], tmp_path / FILE_NAME)
    Records(Settings(data=tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_postgresql_dump_restores_with_its_sessions(postgres, tmp_path):
    source, target, dump = postgres.new_database(), postgres.new_database(), tmp_path / "dump"
    with closing(Records(Settings(database_url=source))) as records:
        fill(records)
    subprocess.run(
        [postgres.programs / "pg_dump", "--format=custom", "-f", dump, source], check=True
    )
    subprocess.run([postgres.programs / "pg_restore", "-d", target, dump], check=True)
    with closing(Records(Settings(database_url=target))) as records:
        zoe = records.access.session_account(SESSION).id
        assert records.save(zoe, "demo", "q", attempt=Attempt("1", False)).saved.attempts == 3
