"""`eighty instructor`."""

from contextlib import closing

import click


@click.command("instructor")
@click.option("--data", metavar="DIR", help="The server's data folder, if it was given one.")
@click.option("--port", metavar="N", help="The server's port, if it was given one.")
@click.option("--url", metavar="URL", help="The address at which you reach the server.")
@click.option("--revoke", is_flag=True, help="First end every instructor's links and sessions.")
def command(revoke: bool, **options: str | None) -> None:
    """Print a one-time link that signs an instructor in."""
    from app.db.access import INSTRUCTOR
    from app.db.models import RecordsError
    from app.db.opening import require_records
    from app.db.store import Records
    from app.settings import Settings, SettingsError

    try:
        settings = Settings.load(**options)
        require_records(settings)
        with closing(Records(settings)) as records:
            if revoke:
                records.access.revoke(INSTRUCTOR)
            link = records.access.instructor_link()
    except (SettingsError, RecordsError) as error:
        raise click.ClickException(str(error)) from None
    where = "PostgreSQL" if settings.database_url else settings.data
    click.echo(f"This link works once, within a day, for the records in {where}:", err=True)
    click.echo(f"{settings.address}/join/#{link}")
