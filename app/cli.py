"""The `eighty` command, with the subcommands of `app.commands` and of the plug-ins."""

import io
import sys
from functools import cache
from types import ModuleType

import click

from app import plugins


@cache
def all_commands() -> dict[str, click.Command]:
    return plugins.gather_part("command", "commands", _commands_in)


def _commands_in(module: ModuleType) -> list[tuple[str, click.Command]]:
    """The commands that a module defines, except those that belong to one of its groups."""
    found = [value for value in vars(module).values() if isinstance(value, click.Command)]
    groups = [command for command in found if isinstance(command, click.Group)]
    nested = [command for group in groups for command in group.commands.values()]
    return [(str(command.name), command) for command in found if command not in nested]


class _LazyGroup(click.Group):
    """Looks for its commands while click is running, so that click prints any `PluginError`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(all_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        self.commands = all_commands()  # Click suggests a near name from these.
        return super().get_command(ctx, cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eighty")
def main() -> None:
    """Step-through numpy lessons, computed and graded on the server."""
    # A pipe on Windows has a narrow encoding, such as Windows-1252, which lacks most of Greek.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
