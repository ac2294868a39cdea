"""Asks az's parser about each az command of the project. scripts/check-az.sh runs this."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from az_command import Command, arguments_of
from in_scripts import Script, in_scripts
from in_text import in_rules, in_text
from real_parser import command_names, complaint_about

# Commands that come with an extension, which az would have to download. Any other that az lacks is a mistake.
EXTENSIONS = {
    "communication email domain initiate-verification": "communication",
    "connectedk8s connect": "connectedk8s",
    "dataprotection backup-instance resume-protection": "dataprotection",
    "ml compute start": "ml",
    "ml job stream": "ml",
    "ml workspace provision-network": "ml",
}

RULES = ["src/catalogue/**/*.json"]
# The rule cases have the same hints with real ids, which matters because az splits an id while it parses.
CASES = ["tests/rules/**/*.json"]
SCRIPTS = ["scripts/**/*.sh", "bicep/**/*.sh"]
TEXTS = ["src/**/*.rs", "bicep/**/*.bicep", "bicep/**/*.py", "terraform/**/*.tf", "README.md", "docs/**/*.md"]
# This check's own files, the page that is made from the rules, and a file that has only tests.
LEFT_OUT = ("scripts/check-az.sh", "scripts/az/", "docs/catalogue.md", "src/mentioned_options.rs")
# Unit tests make up commands, which no user is shown.
UNIT_TESTS = "#[cfg(test)]\nmod tests {"

# Each mistake, with the words in which az must refuse it.
MISTAKES = {
    "vm strat --ids {id}": "misspelled",
    "vm start --ids {id} --colour red": "unrecognized arguments",
    "group create --name shop": "required",
    "vm start --name web": "required",
}


def files(patterns: list[str]) -> list[Path]:
    paths = [path for pattern in patterns for path in sorted(Path().glob(pattern))]
    return [path for path in paths if not str(path).startswith(LEFT_OUT)]


def all_commands(groups: set[str]) -> dict[str, list[Command]]:
    scripts = [Script(path) for path in files(SCRIPTS)]
    texts = {path: path.read_text(encoding="utf-8").partition(UNIT_TESTS)[0] for path in files(TEXTS)}
    texts.update({script.path: script.without_its_calls() for script in scripts})
    return {
        "in the rules": [each for path in files(RULES) for each in in_rules(path, groups)],
        "in the rules' cases": [each for path in files(CASES) for each in in_rules(path, groups)],
        "that the scripts run": list(in_scripts(scripts)),
        "in messages and docs": [each for path, text in texts.items() for each in in_text(path, text, groups)],
    }


def beginnings_of(text: str) -> Iterator[str]:
    words = text.split()
    for count in range(1, len(words) + 1):
        yield " ".join(words[:count])


def extension_command(command: Command) -> str | None:
    return next((name for name in beginnings_of(command.texts[0]) if name in EXTENSIONS), None)


def complaint_about_text(text: str) -> str | None:
    try:
        arguments = arguments_of(text)
    except ValueError as error:
        return f"the shell could not split it: {error}"
    return complaint_about(tuple(arguments))


def mistake_in(command: Command, names: set[str]) -> str | None:
    if command.is_only_named:
        # The sentence may go on after the name, or name a whole group of commands.
        text = command.texts[0]
        is_known = any(name in names for name in beginnings_of(text))
        is_a_group = any(name.startswith(f"{text} ") for name in names)
        return None if is_known or is_a_group else "az has no such command"
    complaints = [complaint_about_text(text) for text in command.texts]
    return None if None in complaints else complaints[0]


def prove_that_it_can_fail() -> None:
    for text, expected in MISTAKES.items():
        complaint = complaint_about_text(text)
        if expected not in (complaint or ""):
            sys.exit(f"error: the check is broken: az should say {expected!r} of `az {text}`, and says {complaint!r}")


def check(commands: list[Command], names: set[str]) -> int:
    """Prints what az makes of the commands, and returns how many it refuses."""
    parsed = named = wrong = 0
    unchecked: Counter[str] = Counter()
    for command in commands:
        if name := extension_command(command):
            unchecked[name] += 1
        elif mistake := mistake_in(command, names):
            wrong += 1
            print(f"WRONG: {command.place}: az {command.texts[0]}\n  {mistake}")
        elif command.is_only_named:
            named += 1
        else:
            parsed += 1
            if command.unseen:
                print(f"parsed without {' '.join(command.unseen)}: {command.place}: az {command.texts[0]:.40}")
    for name, count in unchecked.items():
        print(f"not checked ({count}): `az {name}` needs the extension {EXTENSIONS[name]}")
    print(f"{parsed} parsed, {named} only named and known to az, {sum(unchecked.values())} not checked, {wrong} wrong")
    return wrong


def main() -> None:
    names = command_names()
    prove_that_it_can_fail()
    wrong = 0
    for where, commands in all_commands({name.split()[0] for name in names}).items():
        if not commands:
            sys.exit(f"error: the check is broken: it found no commands {where}")
        print(f"\n== Commands {where}")
        wrong += check(commands, names)
    if wrong:
        sys.exit(f"\nerror: az refuses {wrong} of the commands")


if __name__ == "__main__":
    main()
