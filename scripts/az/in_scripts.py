"""Finds the az commands that shell scripts run, directly or through wrapper functions. shfmt parses the scripts."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from az_command import Command

Node = dict[str, Any]

ALL_ARGUMENTS = '"$@"'
ARRAY = re.compile(r"\$\{(\w+)\[@\]")

# The values of a variable that is part of a command's name, where no `for` loop lists them.
NAME_PARTS = {'"$action"': ["create", "what-if"]}


def nodes_in(tree: object, kind: str) -> Iterator[Node]:
    if isinstance(tree, dict):
        if tree.get("Type") == kind:
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from nodes_in(child, kind)


class Script:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.source = path.read_bytes()
        parsed = subprocess.run(["shfmt", "--to-json"], input=self.source, stdout=subprocess.PIPE, check=True)
        self.tree: Node = json.loads(parsed.stdout)

    def text_of(self, node: Node) -> str:
        return self.source[node["Pos"]["Offset"] : node["End"]["Offset"]].decode()

    def calls(self) -> Iterator[Call]:
        functions = {}
        for function in nodes_in(self.tree, "FuncDecl"):
            for node in nodes_in(function, "CallExpr"):
                functions[id(node)] = function
        for node in nodes_in(self.tree, "CallExpr"):
            words = [self.text_of(word) for word in node.get("Args", [])]
            yield Call(self, node, functions.get(id(node)), words)

    def without_az_calls(self) -> str:
        """Returns the source with its calls to az blanked out, so "az" remains only in messages and comments."""
        source = bytearray(self.source)
        for call in self.calls():
            for word in call.node.get("Args", []):
                if self.text_of(word) == "az":
                    source[word["Pos"]["Offset"] : word["End"]["Offset"]] = b"  "
        return source.decode()

    def assigned_to(self, array: str, within: Node) -> Iterator[str]:
        """Yields the elements of each assignment to the array."""
        for statement in [*nodes_in(within, "CallExpr"), *nodes_in(within, "DeclClause")]:
            for assignment in statement.get("Assigns", []) + statement.get("Args", []):
                if assignment.get("Name", {}).get("Value") == array and "Array" in assignment:
                    yield " ".join(self.text_of(element) for element in assignment["Array"].get("Elems", []))


@dataclass
class Call:
    script: Script
    node: Node
    function: Node | None
    words: list[str]

    def az_arguments(self, wrappers: dict[str, list[list[str]]]) -> list[list[str]]:
        """Returns the arguments of each az call that this call leads to. az need not be first: `retry az ...`."""
        for index, word in enumerate(self.words[:-1]):
            if word in wrappers:
                return [with_replaced(way, ALL_ARGUMENTS, self.words[index + 1 :]) for way in wrappers[word]]
        return []

    def values_of(self, word: str) -> list[str]:
        for loop in nodes_in(self.function or self.script.tree, "WordIter"):
            if word == '"$' + loop["Name"]["Value"] + '"':
                return [self.script.text_of(item) for item in loop.get("Items", [])]
        return NAME_PARTS.get(word, [word])


def with_replaced(words: list[str], old: str, new: list[str]) -> list[str]:
    index = words.index(old)
    return words[:index] + new + words[index + 1 :]


def name_in(words: list[str]) -> list[str]:
    return list(takewhile(lambda word: not word.startswith("-"), words))


def forwards_arguments(words: list[str]) -> bool:
    return ALL_ARGUMENTS in name_in(words)


def find_wrappers(calls: list[Call]) -> dict[str, list[list[str]]]:
    """Maps az, and each function that forwards its arguments to az, to the arguments that az then receives."""
    wrappers = {"az": [[ALL_ARGUMENTS]]}
    # One wrapper may call another, so repeat until no new wrapper is found.
    while True:
        new: dict[str, list[list[str]]] = {}
        for call in calls:
            if call.function and call.function["Name"]["Value"] not in wrappers:
                for words in filter(forwards_arguments, call.az_arguments(wrappers)):
                    new.setdefault(call.function["Name"]["Value"], []).append(words)
        if not new:
            return wrappers
        wrappers.update(new)


def contents_of(array: str, call: Call, scripts: list[Script]) -> list[str]:
    """Returns what the calling function, and the functions that it calls, assign to the array."""
    caller = call.function or call.script.tree
    contents = list(call.script.assigned_to(array, caller))
    called = {call.script.text_of(node["Args"][0]) for node in nodes_in(caller, "CallExpr") if "Args" in node}
    for script in scripts:
        for function in nodes_in(script.tree, "FuncDecl"):
            if function["Name"]["Value"] in called:
                contents.extend(script.assigned_to(array, function))
    return contents


def commands_of(call: Call, words: list[str], scripts: list[Script]) -> Iterator[Command]:
    place = f"{call.script.path}:{call.node['Pos']['Line']}"
    runtime_arguments = [word for word in words if word == ALL_ARGUMENTS]
    additions: list[str] = []
    for array in filter(None, map(ARRAY.search, words)):
        contents = contents_of(array[1], call, scripts)
        additions.extend(filter(None, contents))
        if not contents:
            runtime_arguments.append(array.string)

    variants = [[word for word in words if word != ALL_ARGUMENTS and not ARRAY.search(word)]]
    for word in name_in(variants[0]):
        variants = [with_replaced(each, word, [value]) for each in variants for value in call.values_of(word)]
    texts = [" ".join(variant) for variant in variants]

    # Each variant may parse with or without the arrays' contents, which can hold a required flag. The contents
    # themselves need to be valid for only one of the variants.
    for text in texts:
        yield Command(place, (text, " ".join([text, *additions])), runtime_arguments=tuple(runtime_arguments))
    if additions:
        yield Command(place, tuple(" ".join([text, *additions]) for text in texts))


def in_scripts(scripts: list[Script]) -> Iterator[Command]:
    calls = [call for script in scripts for call in script.calls()]
    wrappers = find_wrappers(calls)
    for call in calls:
        for words in call.az_arguments(wrappers):
            if not (call.function and forwards_arguments(words)):
                yield from commands_of(call, words, scripts)
