"""`eighty check`."""

from pathlib import Path

import click


@click.command("check")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
def command(paths: tuple[Path, ...]) -> None:
    """Validate lessons and run all their code.

    A PATH is a lesson's file, its folder or its name, or a folder of lessons. Without one, this
    checks the lessons here, or else those that `eighty serve` would offer.
    """
    from app.sandbox import Sandbox, SandboxError
    from app.settings import Settings, SettingsError

    try:
        settings = Settings.load()
        with Sandbox(settings.sandbox) as sandbox:  # It starts up while the loader is imported.
            from app.loader.check import check_lessons

            failed = False
            for line, is_error in check_lessons(paths, settings.lessons, sandbox):
                click.echo(line)
                failed |= is_error
    except (SettingsError, SandboxError) as error:
        raise click.ClickException(str(error)) from None
    raise SystemExit(int(failed))
