"""What every subcommand shares: the warehouse and format options, and one-line errors."""

import inspect
import os
import sys
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from yeti_db import Warehouse, YetiError
from yeti_db.cli.notes import reporting
from yeti_db.cli.output import print_rows, print_stream
from yeti_db.cli.reading import READING_OPTIONS
from yeti_db.cli.styles import Format, printable
from yeti_db.methods.registry import DEFAULT, METHODS

_PANEL = "Common options"
Db = Annotated[
    Path | None, typer.Option("--db", help="The warehouse; else $YETI_DB, else yeti.duckdb.", rich_help_panel=_PANEL)
]
Threads = Annotated[
    int | None, typer.Option("--threads", help="Threads in all; else every core.", rich_help_panel=_PANEL)
]
Memory = Annotated[
    str | None, typer.Option("--memory", help="Memory to stay within, such as 8GB.", rich_help_panel=_PANEL)
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", help="A Dask scheduler's address, for long steps.", rich_help_panel=_PANEL)
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Only warnings and errors.", rich_help_panel=_PANEL)]
Style = Annotated[
    Format | None,
    typer.Option("--format", case_sensitive=False, help="How to print rows; else table.", rich_help_panel=_PANEL),
]

NetworkName = Annotated[str, typer.Argument(metavar="NETWORK", help="A network's name, generic, or source:CONTEXT.")]
METHOD_CHOICES = " or ".join(f"{method.name} ({method.about})" for method in METHODS.values())
AnalysisMethod = Annotated[str | None, typer.Option(help=f"{METHOD_CHOICES}; else {DEFAULT}.")]
QueryMethod = Annotated[str | None, typer.Option(help=f"Which build's generic or source network; else {DEFAULT}.")]

_SHARED = {
    "db": (Db, None),
    "threads": (Threads, None),
    "memory": (Memory, None),
    "scheduler": (Scheduler, None),
    "quiet": (Quiet, False),
    "style": (Style, None),
}

Command = Callable[..., Any]


def _without_value_types(parameters: list[Any]) -> list[Any]:
    """Keep help from showing `<bool>` beside flags, which take no value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_value_types(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_value_types(super().get_params(ctx))


def group(about: str) -> typer.Typer:
    """Make a group of subcommands, with `about` as its help."""
    return typer.Typer(
        cls=_Group, help=about, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
    )


def _fail(message: str) -> typer.Exit:
    print(f"Error: {printable(message)}", file=sys.stderr)
    return typer.Exit(1)


def _run(
    function: Command, shared: dict[str, Any], own: dict[str, Any], default_db: Callable[..., Path] | None
) -> None:
    try:
        with reporting(quiet=shared["quiet"]):
            path = shared["db"] or (default_db and default_db(**own))
            result = function(
                Warehouse(path, **{key: shared[key] for key in ("threads", "memory", "scheduler")}), **own
            )
            if isinstance(result, Generator):
                print_stream(result, shared["style"] or Format.table)
                return
        if result is not None:
            print_rows(result, shared["style"] or Format.table)
            sys.stdout.flush()
            if "after" in result.attrs and not shared["quiet"]:
                print("", printable(result.attrs["after"]), sep="\n", file=sys.stderr)
            if "next" in result.attrs and not shared["quiet"]:
                print("\nTry next:", *result.attrs["next"], sep="\n  ", file=sys.stderr)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except YetiError as error:
        raise _fail(str(error)) from None
    except OSError as error:
        raise _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.") from None
    except MemoryError:
        raise _fail("Out of memory. Give a smaller input, or use a larger machine.") from None


def command(
    app: typer.Typer, example: str, *, name: str | None = None, default_db: Callable[..., Path] | None = None
) -> Callable[[Command], Command]:
    """Register a function of a `Warehouse` and its own options, and print the frame or frames that it gives.

    The shared options may stand before or after the subcommand. A function that takes `**reading`
    gets the options for reading an expression file.
    """

    def register(function: Command) -> Command:
        def callback(context: typer.Context, **options: Any) -> None:
            earlier = context.find_root().params
            given = {key: options.pop(key) for key in _SHARED}
            shared = {
                key: earlier.get(key) if value is None or value is False else value for key, value in given.items()
            }
            _run(function, shared, options, default_db)

        own = dict(list(inspect.signature(function).parameters.items())[1:])
        added = (READING_OPTIONS if own.pop("reading", None) else {}) | _SHARED
        parameters = [
            inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context),
            *own.values(),
        ]
        parameters += [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for key, (annotation, default) in added.items()
        ]
        vars(callback)["__signature__"] = inspect.Signature(parameters)
        callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(
            name or function.__name__.replace("_", "-"),
            cls=_Command,
            help=function.__doc__,
            epilog=f"Example: `yeti-db {example}`",
        )(callback)
        return function

    return register
