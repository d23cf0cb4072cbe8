"""`eighty new`."""

from pathlib import Path

import click


@click.command("new")
@click.argument("name", type=click.Path(path_type=Path))
def command(name: Path) -> None:
    """Write a small working lesson to edit, in a new folder NAME."""
    from app.loader.scaffold import scaffold

    try:
        file = scaffold(name)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Wrote {file}\nSee it as you edit:  eighty preview {name}")
