"""Finds the az commands that are shown to a reader: in hints, messages, comments and docs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from az_command import PLACEHOLDER, Command

START = re.compile(r"(?<![\w./$-])az (?=[a-z])")
NAME = re.compile(r"[a-z][a-z0-9-]*( [a-z][a-z0-9-]*)*")
REST_OF_LINE = re.compile(r"(\\\n|[^\n`])*")


def in_text(path: Path, text: str, groups: set[str]) -> Iterator[Command]:
    """`groups` holds the first word of every az command, which distinguishes "az login" from "az is large"."""
    for start in START.finditer(text):
        before, after = text[: start.start()], text[start.end() :]
        line = before.count("\n") + 1
        place = f"{path}:{line}"
        words = NAME.match(after)
        assert words is not None
        name = words.group()
        has_flags = re.match(r" (\\\n *)?--?[a-z]", after[len(name) :]) is not None
        if has_flags or (path.suffix == ".md" and starts_shell_command(before)):
            yield Command(place, (command_text(before, after),))
        elif before.endswith(("`", "'")) or name.split()[0] in groups:
            yield Command(place, (name,), is_name_only=True)


def starts_shell_command(before: str) -> bool:
    fences = re.findall(r"^ *```(\w*)", before, re.MULTILINE)
    is_in_code = len(fences) % 2 == 1 and fences[-1] in ("sh", "bash", "yaml")
    line = before.rpartition("\n")[2]
    return is_in_code and re.search(r"(^|run:|&&|\||\$\() *$", line) is not None


def command_text(before: str, after: str) -> str:
    if before.endswith("`"):
        return after.partition("`")[0]
    rest = REST_OF_LINE.match(after)
    assert rest is not None
    # A placeholder may hold quotes of its own.
    line = PLACEHOLDER.sub("{}", rest.group())
    if before.endswith(("'", '"')):
        return line.partition(before[-1])[0]
    # An unmatched last quote closes the message that contains the command, so it is not part of the command.
    for quote in "\"'":
        if line.count(quote) % 2 == 1:
            return line.rpartition(quote)[0]
    return line


def in_rules(path: Path, groups: set[str]) -> Iterator[Command]:
    """Users paste the commands in hints, so those commands must be complete even if they have no flag."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        for key, value in re.findall(r'(?:"(\w+)": *)?("(?:\\.|[^"\\])*")', line):
            for found in in_text(path, json.loads(value), groups):
                is_a_hint = key in ("then", "hint")
                yield Command(f"{path}:{number}", found.texts, is_name_only=found.is_name_only and not is_a_hint)
