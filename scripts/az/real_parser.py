"""Runs az's own parser. az is stopped once it has parsed a command line, before it validates or runs anything."""

from __future__ import annotations

import contextlib
import functools
import importlib
import io
import logging
from typing import Any

# These modules are imported dynamically, so that mypy can check this file without az installed.
core = importlib.import_module("azure.cli.core")
az_events = importlib.import_module("azure.cli.core.commands.events")
knack_events = importlib.import_module("knack.events")


class Parsed(BaseException):
    """Stops az after parsing. It does not derive from Exception, so az cannot catch it and continue."""


class Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


class NameFlags:
    """The flags that name a resource when --ids is absent. Many commands report a missing flag only at run time."""

    def __init__(self) -> None:
        self.required: list[list[str]] = []

    def note(self, _: object, commands_loader: Any) -> None:
        for command in commands_loader.command_table.values():
            for argument in command.arguments.values():
                settings = argument.type.settings
                if settings.get("id_part") and settings.get("required"):
                    # az represents a deprecated flag as an object, not as a string.
                    self.required.append([flag for flag in argument.options_list if isinstance(flag, str)])

    def complaint_about(self, arguments: tuple[str, ...]) -> str | None:
        given = {argument.partition("=")[0] for argument in arguments}
        missing = ["/".join(spellings) for spellings in self.required if given.isdisjoint(spellings)]
        return f"required without --ids: {', '.join(missing)}" if missing and "--ids" not in given else None


def new_invocation() -> Any:
    az = core.get_default_cli()
    az.invocation = az.invocation_cls(
        cli_ctx=az, parser_cls=az.parser_cls, commands_loader_cls=az.commands_loader_cls, help_cls=az.help_cls
    )
    return az.invocation


def command_names() -> set[str]:
    return set(new_invocation().commands_loader.load_command_table(None))


def stop(*_: object, **__: object) -> None:
    raise Parsed


@functools.cache
def complaint_about(arguments: tuple[str, ...]) -> str | None:
    invocation = new_invocation()
    name_flags = NameFlags()
    invocation.cli_ctx.register_event(az_events.EVENT_INVOKER_POST_LOAD_ARGUMENTS, name_flags.note)
    # This handler runs after az's own handlers, one of which splits --ids into its parts.
    invocation.cli_ctx.register_event(knack_events.EVENT_INVOKER_POST_PARSE_ARGS, stop)
    complaints = Complaints()
    logger = logging.getLogger("cli")
    logger.addHandler(complaints)
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            invocation.execute(list(arguments))
    except Parsed:
        return name_flags.complaint_about(arguments)
    except SystemExit:
        pass
    except Exception as error:
        return str(error) or repr(error)
    finally:
        logger.removeHandler(complaints)
    return "; ".join(complaints.messages) or "az ended before it had parsed this"
