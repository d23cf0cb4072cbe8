"""`eighty preview`."""

import secrets
import tempfile
from pathlib import Path

import click


@click.command("preview")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(True, path_type=Path))
@click.option("--port", metavar="N", help="The port to listen on.  [default: 8000]")
def command(folder: Path | None, port: str | None) -> None:
    """See your lessons as you write them.

    DIR is a lesson's folder or a folder of lessons. Without it, this shows the lessons here, or
    else those that `eighty serve` would offer. It listens on this machine alone, and its records
    are thrown away.
    """
    from app.loader.folders import default_folder, lesson_files
    from app.settings import Settings, SettingsError
    from app.web.server import serve

    try:
        usual = Settings.load(port=port)
        lessons = (folder or default_folder(usual.lessons)).resolve()
        lessons = lessons.parent if lessons.is_file() else lessons
        if not lesson_files(lessons):
            raise SettingsError(f"{lessons} holds no lesson. Start one with: eighty new NAME")
        with tempfile.TemporaryDirectory(prefix="eighty-preview-") as data:
            settings = Settings(
                port=usual.port, sandbox=usual.sandbox, lessons=lessons, data=Path(data)
            )
            serve(settings, preview_token=secrets.token_urlsafe(16))
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
