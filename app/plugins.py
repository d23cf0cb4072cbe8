"""Finds the installed plug-ins, and gathers what they add. See docs/plugins.md.

A plug-in is a package that an entry point in the group `eighty.plugins` names. Each of its parts
is imported only when it is needed, so `eighty --help` loads commands but no blocks.
"""

import importlib
import os
import pkgutil
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import click

from app.files import STATIC, TEMPLATES
from app.words import suggest

GROUP = "eighty.plugins"
SETTING = "EIGHTY_DISABLE_PLUGINS"
T = TypeVar("T")


class PluginError(click.ClickException):
    """A plug-in cannot be used. Whichever command meets this stops and prints the message."""


@dataclass(frozen=True)
class Plugin:
    name: str
    package: ModuleType

    @property
    def folder(self) -> Path:
        return Path(self.package.__path__[0])


@cache
def disabled_names() -> frozenset[str]:
    return frozenset(os.environ.get(SETTING, "").replace(",", " ").split())


@cache
def enabled_plugins() -> tuple[Plugin, ...]:
    """The plug-ins that are installed and not switched off, in the order of their names."""
    installed = entry_points(group=GROUP)
    for name in sorted(disabled_names() - installed.names):
        advice = suggest(name, installed.names, "Remove it from the setting.")
        raise PluginError(f"{SETTING} names “{name}”, which is not an installed plug-in. {advice}")
    plugins = []
    for name in sorted(installed.names - disabled_names()):
        entry, *others = installed.select(name=name)
        if others:
            raise PluginError(
                f"The packages “{entry.value}” and “{others[0].value}” are both installed as the "
                f"plug-in “{name}”. Uninstall one of them."
            )
        with _loading(name):
            package = entry.load()
            if not hasattr(package, "__path__"):
                raise TypeError(f"its entry point must name a package, not “{entry.value}”")
        plugins.append(Plugin(name, package))
    return tuple(plugins)


def import_all(name: str) -> Iterator[ModuleType]:
    """Import a module and, if it is a package, each module directly inside it."""
    yield (module := importlib.import_module(name))
    for inner in pkgutil.iter_modules(getattr(module, "__path__", [])):
        yield importlib.import_module(f"{name}.{inner.name}")


def gather(
    noun: str, built_in: Mapping[str, T], find: Callable[[Plugin], Iterable[tuple[str, T]]]
) -> dict[str, T]:
    """Add each plug-in's named things to the built-in ones. No name may have two meanings."""
    found, owners = dict(built_in), dict.fromkeys(built_in, "Eighty")
    for plugin in enabled_plugins():
        with _loading(plugin.name):
            added = list(find(plugin))
        for name, thing in added:
            if found.setdefault(name, thing) is not thing:
                raise PluginError(
                    f"The plug-in “{plugin.name}” adds the {noun} “{name}”, but {owners[name]} "
                    f"already has one of that name. Rename it, or {_how_to_disable(plugin.name)}."
                )
            owners.setdefault(name, f"the plug-in “{plugin.name}”")
    return found


def gather_part(
    noun: str, part: str, find: Callable[[ModuleType], Iterable[tuple[str, T]]]
) -> dict[str, T]:
    """Gather from the modules of `blocks` or `commands`, both Eighty's own and the plug-ins'."""
    built_in = {name: thing for module in import_all(f"app.{part}") for name, thing in find(module)}
    return gather(noun, built_in, lambda plugin: chain(*map(find, modules_of(plugin, part))))


def modules_of(plugin: Plugin, part: str) -> Iterable[ModuleType]:
    """The modules of a plug-in's `blocks`, `operations` or `commands`, if it has that part."""
    parts = {module.name for module in pkgutil.iter_modules(plugin.package.__path__)}
    return import_all(f"{plugin.package.__name__}.{part}") if part in parts else ()


@cache
def template_files() -> Mapping[str, Path]:
    """Every template, by the name that `render` and `include` use."""
    own = dict(_files_in(TEMPLATES))
    return gather("template", own, lambda plugin: _files_in(plugin.folder / "templates"))


@cache
def static_files() -> Mapping[str, Path]:
    """Every static file, by its address under /static/. Eighty's own come first."""
    return gather(
        "static file",
        dict(_files_in(STATIC)),
        lambda plugin: _files_in(plugin.folder / "static", f"plugins/{plugin.name}/"),
    )


def missing_plugin_advice() -> str:
    """What to add to a message about an unknown block type or operation."""
    if names := ", ".join(sorted(disabled_names())):
        return f"It may need a plug-in that is not installed, or that {SETTING} lists ({names})."
    return "If it comes from a plug-in, install that plug-in."


def _files_in(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            yield prefix + path.relative_to(folder).as_posix(), path


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Report any error in a plug-in's own code as that plug-in's, with the line that raised it."""
    try:
        yield
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        # A syntax error's own text has the place, and an error raised here has none worth giving.
        is_useful = not isinstance(error, SyntaxError) and last.filename != __file__
        place = f" ({last.filename}, line {last.lineno})" if is_useful else ""
        raise PluginError(
            f"The plug-in “{name}” cannot be loaded. {type(error).__name__}: {error}{place}. "
            f"Fix it, or {_how_to_disable(name)}."
        ) from error


def _how_to_disable(name: str) -> str:
    return f"switch the plug-in off with {SETTING}={','.join(sorted({*disabled_names(), name}))}"
