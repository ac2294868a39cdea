"""Represents an az command that was found in the project, and splits its text into arguments."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

# Matches text that is filled in later: {id} in a rule or in Rust, ${name} in Bicep, and the shell's $name and
# $(command).
PLACEHOLDER = re.compile(r"\$\{\{[^{}]*\}\}|\$?\{[^{}]*\}|\$\w+|\$\([^()]*\)")
BLANK = "@BLANK@"

# az's parser validates the values of these flags. Any other flag gets "1", which is valid as a name and as a number.
SAMPLES = {
    "--ids": "/subscriptions/s/resourceGroups/g/providers/Contoso.Things/a/1/b/2/c/3",
    "--query": "name",
    "--tags": "key=value",
}


@dataclass(frozen=True)
class Command:
    place: str
    # The text after "az". If the source can produce several variants, all are listed, and az must accept at least one.
    texts: tuple[str, ...]
    # Prose may name a command without its arguments. Then only the name is checked.
    is_name_only: bool = False
    # Arguments that are known only when a script runs.
    runtime_arguments: tuple[str, ...] = ()


def arguments_of(text: str) -> list[str]:
    """Splits the text as a shell does, up to the first shell operator, and fills each placeholder with a sample."""
    text = PLACEHOLDER.sub(BLANK, text.replace("\\\n", " "))
    words = shlex.shlex(re.sub(r" \d>", " >", text), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    arguments: list[str] = []
    flag = ""
    for word in words:
        if re.fullmatch(r"[();<>|&]+", word):
            break
        if word.startswith("-"):
            flag = word
        arguments.append(word.replace(BLANK, SAMPLES.get(flag, "1")))
    return arguments
