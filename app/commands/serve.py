"""`eighty serve`."""

import os

import click


@click.command("serve")
@click.option("--host", metavar="H", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", metavar="N", help="The port to listen on.  [default: 8000]")
@click.option("--lessons", metavar="DIR", help="A folder of lessons.  [default: those shipped]")
@click.option("--data", metavar="DIR", help="Where records are kept.  [default: your data folder]")
def command(**options: str | None) -> None:
    """Serve lessons to learners."""
    # Lessons' arrays are small, and numpy's helper threads would only spin beside the requests.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from app.settings import Settings, SettingsError
    from app.web.server import serve

    try:
        serve(Settings.load(**options))
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
