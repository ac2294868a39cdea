"""An az command as it was found, and how its text becomes arguments."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

# Matches text that is filled in later: {id} in a rule or in Rust, ${name} in Bicep, and the shell's $name and
# $(command).
PLACEHOLDER = re.compile(r"\$\{\{[^{}]*\}\}|\$?\{[^{}]*\}|\$\w+|\$\([^()]*\)")
BLANK = "@BLANK@"

# The parser validates the values of these flags. Any other gets "1", which is both a name and a number.
SAMPLES = {
    "--ids": "/subscriptions/s/resourceGroups/g/providers/Contoso.Things/a/1/b/2/c/3",
    "--query": "name",
    "--tags": "key=value",
}


@dataclass(frozen=True)
class Command:
    place: str
    # What follows "az". Where the source leaves a choice there are several texts, and az must take one of them.
    texts: tuple[str, ...]
    # Prose may name a command without its arguments. Then only the name is checked.
    is_only_named: bool = False
    # Arguments that are known only when a script runs.
    unseen: tuple[str, ...] = ()


def arguments_of(text: str) -> list[str]:
    """Splits as the shell does, up to a pipe or the like, and fills each placeholder with a sample."""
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
