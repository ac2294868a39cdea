"""Checks every az command in the project with az's own parser. scripts/check-az.sh runs this."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from az_command import Command, arguments_of
from in_scripts import Script, in_scripts
from in_text import in_rules, in_text
from real_parser import command_names, complaint_about

# These commands belong to extensions, which az would have to download. Any other unknown command is a mistake.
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
# Excludes this check's own files, the page that is generated from the rules, and a file that contains only tests.
EXCLUDED = ("scripts/check-az.sh", "scripts/az/", "docs/catalogue.md", "src/mentioned_options.rs")
# Unit tests contain invented commands that no user sees, so everything after this marker is skipped.
UNIT_TESTS = "#[cfg(test)]\nmod tests {"

# Deliberately wrong commands, each with the text that az's error must contain. They show that the check can fail.
MISTAKES = {
    "vm strat --ids {id}": "misspelled",
    "vm start --ids {id} --colour red": "unrecognized arguments",
    "group create --name shop": "required",
    "vm start --name web": "required",
}


def files(patterns: list[str]) -> list[Path]:
    paths = [path for pattern in patterns for path in sorted(Path().glob(pattern))]
    return [path for path in paths if not str(path).startswith(EXCLUDED)]


def all_commands(groups: set[str]) -> dict[str, list[Command]]:
    scripts = [Script(path) for path in files(SCRIPTS)]
    texts = {path: path.read_text(encoding="utf-8").partition(UNIT_TESTS)[0] for path in files(TEXTS)}
    texts.update({script.path: script.without_az_calls() for script in scripts})
    return {
        "in the rules": [each for path in files(RULES) for each in in_rules(path, groups)],
        "in the rules' cases": [each for path in files(CASES) for each in in_rules(path, groups)],
        "that the scripts run": list(in_scripts(scripts)),
        "in messages and docs": [each for path, text in texts.items() for each in in_text(path, text, groups)],
    }


def word_prefixes(text: str) -> Iterator[str]:
    words = text.split()
    for count in range(1, len(words) + 1):
        yield " ".join(words[:count])


def extension_command(command: Command) -> str | None:
    return next((name for name in word_prefixes(command.texts[0]) if name in EXTENSIONS), None)


def complaint_about_text(text: str) -> str | None:
    try:
        arguments = arguments_of(text)
    except ValueError as error:
        return f"the shell could not split it: {error}"
    return complaint_about(tuple(arguments))


def mistake_in(command: Command, names: set[str]) -> str | None:
    if command.is_name_only:
        # The sentence may go on after the name, or name a whole group of commands.
        text = command.texts[0]
        is_known = any(name in names for name in word_prefixes(text))
        is_a_group = any(name.startswith(f"{text} ") for name in names)
        return None if is_known or is_a_group else "az has no such command"
    complaints = [complaint_about_text(text) for text in command.texts]
    return None if None in complaints else complaints[0]


def check_known_mistakes() -> None:
    for text, expected in MISTAKES.items():
        complaint = complaint_about_text(text)
        if expected not in (complaint or ""):
            sys.exit(f"error: the check is broken: az should say {expected!r} of `az {text}`, and says {complaint!r}")


def check(commands: list[Command], names: set[str]) -> int:
    """Prints the parser's findings for the commands, and returns how many of them az rejects."""
    parsed = named = wrong = 0
    unchecked: Counter[str] = Counter()
    for command in commands:
        if name := extension_command(command):
            unchecked[name] += 1
        elif mistake := mistake_in(command, names):
            wrong += 1
            print(f"WRONG: {command.place}: az {command.texts[0]}\n  {mistake}")
        elif command.is_name_only:
            named += 1
        else:
            parsed += 1
            if omitted := command.runtime_arguments:
                print(f"parsed without {' '.join(omitted)}: {command.place}: az {command.texts[0]:.40}")
    for name, count in unchecked.items():
        print(f"not checked ({count}): `az {name}` needs the extension {EXTENSIONS[name]}")
    print(f"{parsed} parsed, {named} only named and known to az, {sum(unchecked.values())} not checked, {wrong} wrong")
    return wrong


def main() -> None:
    names = command_names()
    check_known_mistakes()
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
