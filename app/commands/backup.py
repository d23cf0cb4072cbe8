"""`eighty backup`."""

from pathlib import Path

import click


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--data", metavar="DIR", help="The server's data folder, if it was given one.")
def command(file: Path, data: str | None) -> None:
    """Copy the records to FILE, even while the server runs."""
    from app.db.backup import back_up
    from app.settings import Settings, SettingsError

    try:
        back_up(Settings.load(data=data), file)
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Saved {file}. To restore, copy it into an empty data folder as eighty.db.")
