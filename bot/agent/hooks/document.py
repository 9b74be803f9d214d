"""A runtime's settings file, in JSON or YAML. Changes add and cut text, so the rest stays as it is."""

import json
import re
from typing import Any, Literal

import json5
from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode

from bot.agent.verbatim_json import loads

Node = Any  # of ruamel's tree, whose types do not say which nodes have which attributes
Syntax = Literal["json", "json5", "yaml"]  # JSON may have comments
Path = tuple[str | int, ...]

_STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|//[^\r\n]*|/\*.*?\*/""", re.S)
_COMMA = re.compile(r"\s*,")
_REST_OF_LINE = re.compile(r"[^\n]*\n?")


class Document:
    """Raises ValueError or YAMLError for a file that it cannot read, or cannot change without harm."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self._syntax, self._newline = syntax, "\r\n" if "\r\n" in text else "\n"
        self._load(text if syntax == "yaml" or text.strip() else "{\n}\n")

    def get(self, path: Path) -> Any:
        value = self.data
        for step in path:
            value = value[step] if isinstance(step, int) else (value or {}).get(step)
        return value

    def append(self, path: Path, item: object) -> None:
        """To the list at `path`, which is made if it is missing."""
        if self.get(path) is None:
            self.put(path, [item])
        else:
            self._add(path, [item])

    def put(self, path: Path, value: object) -> None:
        """Sets a key that is missing or null."""
        above, key = path[:-1], path[-1]
        if above and self.get(above) is None:
            self.put(above, {key: value})
            return
        if key in self.get(above):
            self.remove(path)
        self._add(above, {key: value})

    def remove(self, path: Path) -> None:
        parent, text = self._node(path[:-1]), self.text
        index = self._index(parent, path[-1])
        first, last = _children(parent)[index]
        if not parent.flow_style:
            start = text.rfind("\n", 0, self._start_in_block(parent, first)) + 1
            text = text[:start] + text[self._end_of_lines(last) :]
        else:
            start, end = len(text[: first.start_mark.index].rstrip()), last.end_mark.index
            text = text[:start] + text[end:]
            if (comma := self._comma_after(last)) is not None:
                comma -= end - start
            elif index:
                comma = self._comma_after(_children(parent)[index - 1][1])
            text = text if comma is None else text[:comma] + text[comma + 1 :]
        del self.get(path[:-1])[path[-1]]
        self._change_to(text)

    def _add(self, path: Path, entry: Any) -> None:
        """`entry` is a list or an object with the one thing to add."""
        text, container = self.text, self.get(path)
        parent = self._node(path) if self._root else None
        if parent is None or not parent.flow_style:
            at = self._end_of_lines(parent) if parent else len(text)
            column = self._column(self._start_in_block(parent, _children(parent)[0][0])) if parent else 0
            added = "".join(f"{' ' * column}{line}\n" for line in _block(entry))
            added = ("\n" if at and text[at - 1] != "\n" else "") + added
        else:
            text, at, added = self._flow_addition(parent, entry)
        container.extend(entry) if isinstance(container, list) else container.update(entry)
        self._change_to(text[:at] + added.replace("\n", self._newline) + text[at:])

    def _flow_addition(self, parent: Node, entry: Any) -> tuple[str, int, str]:
        """The text with any comma that is needed, where the entry goes, and the entry."""
        text, inside = self.text, parent.end_mark.index - 1
        at = len(text[:inside].rstrip())  # after any comment on the last entry
        last = _children(parent)[-1][1] if parent.value else None
        trailing = "," if last and self._comma_after(last) is not None else ""
        if last and not trailing:
            text, at = text[: last.end_mark.index] + "," + text[last.end_mark.index :], at + 1
        if parent.start_mark.line == parent.end_mark.line and (parent.value or parent is not self._root):
            return text, at, (" " if last else "") + json.dumps(entry, ensure_ascii=False)[1:-1] + trailing
        step = match[0] if (match := re.search(r"^[ \t]+(?=\S)", text, re.M)) else "  "
        margin = re.match(r"[ \t]*", self.text[self.text.rfind("\n", 0, inside) + 1 :])
        lines = json.dumps(entry, indent=step, ensure_ascii=False).split("\n")[1:-1]
        return text, at, "".join(f"\n{margin[0] if margin else ''}{line}" for line in lines) + trailing

    def _comma_after(self, node: Node) -> int | None:
        found = _COMMA.match(self._layout, node.end_mark.index)
        return found.end() - 1 if found else None

    def _load(self, text: str) -> None:
        self.text = self._layout = text
        if self._syntax == "yaml":
            found = YAML(typ="safe", pure=True).load(text)
        else:
            plain = _STRING_OR_COMMENT.sub(lambda it: it[1] or re.sub(r"[^\n]", " ", it[0]), text)
            found = loads(plain) if self._syntax == "json" else json5.loads(plain, allow_duplicate_keys=False)
            # JSON is YAML, whose parser says where each thing is. It is pickier about characters, though.
            self._layout = re.sub(r"[^\n -~]", " ", plain)
        self.data = {} if found is None else found
        self._root = YAML(typ="safe", pure=True).compose(self._layout)

    def _change_to(self, text: str) -> None:
        expected = self.data
        self._load(text)
        if _without_empties(self.data) != _without_empties(expected):
            raise ValueError("its layout is one that nodgate cannot change safely")

    def _node(self, path: Path) -> Node:
        node: Node = self._root
        for step in path:
            node = _children(node)[self._index(node, step)][1]
        return node

    def _index(self, parent: Node, step: str | int) -> int:
        return step if isinstance(step, int) else [key.value for key, _ in parent.value].index(step)

    def _start_in_block(self, parent: Node, first: Node) -> int:
        """Where a child's key or dash is."""
        start: int = first.start_mark.index
        return start if isinstance(parent, MappingNode) else self.text.rindex("-", 0, start)

    def _end_of_lines(self, node: Node) -> int:
        while not isinstance(node, ScalarNode) and not node.flow_style:
            key, node = _children(node)[-1]
            node = key if isinstance(node, ScalarNode) and not node.value and not node.style else node
        rest = _REST_OF_LINE.match(self.text, node.end_mark.index - 1)
        assert rest
        return rest.end()

    def _column(self, index: int) -> int:
        return index - self.text.rfind("\n", 0, index) - 1


def _children(parent: Node) -> list[tuple[Node, Node]]:
    """The first and the last node of each."""
    return parent.value if isinstance(parent, MappingNode) else [(item, item) for item in parent.value]


def _block(value: Any) -> list[str]:
    """As lines of YAML."""
    lines = []
    for key, item in value.items() if isinstance(value, dict) else [(None, item) for item in value]:
        if not isinstance(item, dict | list):
            lines.append(f"{key}: {json.dumps(item, ensure_ascii=False)}")
        elif key:
            lines += [f"{key}:", *(f"  {line}" for line in _block(item))]
        else:
            lines += [("  " if number else "- ") + line for number, line in enumerate(_block(item))]
    return lines


def _without_empties(value: Any) -> Any:
    """In YAML, a list or a mapping that loses its last line reads as null."""
    if isinstance(value, dict):
        return {key: _without_empties(item) for key, item in value.items()} or None
    return ([_without_empties(item) for item in value] or None) if isinstance(value, list) else value
