"""The `eighty` command: gathers the `command` of each module in `app.commands`."""

import importlib
import io
import pkgutil
import sys

import click

from app import commands


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eighty")
def main() -> None:
    """Step-through numpy lessons, computed and graded on the server."""
    # A pipe on Windows has a narrow encoding, such as Windows-1252, which lacks most of Greek.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


main.add_command(importlib.import_module("app.calibration.command").command)
for module in pkgutil.iter_modules(commands.__path__):
    main.add_command(importlib.import_module(f"app.commands.{module.name}").command)
