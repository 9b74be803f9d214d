"""The whole of a call, laid out for its kind: a command as code, an edit as a diff, the rest as fields."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from adapters.content import Block, Code, Quoted, Words, line
from bot.presentation.language import Gettext
from bot.presentation.text import badge, plain, visible
from bot.requests.summary import as_command, as_text
from bot.risk.assessment import assess
from bot.risk.model import Call
from bot.risk.tools import command_argument, kind_of, plan_steps

_LIKE_JSON = re.compile("true|false|null")
INLINE = 80  # a longer value gets a block of its own
MAX_COMPARED = 400  # lines; comparing takes quadratic time
EDIT_PAIRS = (
    ("old_string", "new_string"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
)


def title(_: Gettext, call: Call) -> str:
    titles = {
        "command": _("Shell command"),
        "read": _("Read a file"),
        "write": _("Write a file"),
        "edit": _("Edit a file"),
        "patch": _("Apply a patch"),
        "delete": _("Delete a file"),
        "sql": _("Database query"),
        "fetch": _("Web request"),
        "search": _("Search"),
        "plan": _("Plan"),
        "delegate": _("Start a sub-agent"),
    }
    return titles.get(kind_of(call)) or (_("Question") if call.context.get("ask") else _("Tool call"))


def lay_out(_: Gettext, call: Call, workspace: str | None) -> list[Block]:
    rest = dict(call.arguments)
    blocks: list[Block] = []
    if name := command_argument(call):
        blocks.append(Code(_folded(visible(as_command(rest.pop(name)))), "bash"))
    if kind_of(call) == "plan":
        if rest.get("plan"):
            blocks.append(Code(visible(as_text(rest.pop("plan")))))
        steps = plan_steps(call)
        if steps and len(steps) == len(rest["steps"]):
            for number, (step, written) in enumerate(zip(steps, rest.pop("steps"), strict=True), 1):
                blocks += _step(_, number, step, written, workspace)
    pair = next((pair for pair in EDIT_PAIRS if all(isinstance(rest.get(name), str) for name in pair)), None)
    edit = [Code(visible(diff(rest.pop(pair[0]), rest.pop(pair[1]))), "diff")] if pair else []
    return [*blocks, *fields(rest), *edit]


def fields(values: Mapping[str, Any]) -> Iterator[Block]:
    for key, value in values.items():
        name, text = inline(key), as_text(value)
        if isinstance(value, str) and _LIKE_JSON.fullmatch(value):
            text = f'"{value}"'  # a tool may well take the text "false" for true
        if len(text) <= INLINE and "\n" not in text:
            yield line(name, ": ", inline(text))
        else:
            yield line(name, ":")
            yield Code(visible(text if isinstance(value, str) else msgspec.json.format(text, indent=2)))


def inline(text: str) -> Quoted:
    """Whole, and on one line. Quotes show where blank text begins and ends."""
    return Quoted(visible(text if text and text == text.strip() else f'"{text}"').replace("\n", "⟨U+000A⟩"))


def changes(_: Gettext, old: Call, new: Call) -> Code:
    """What a revision changed, with a line of context."""
    before, after = (f"{call.tool}\n{plain(lay_out(_, call, None))}".split("\n") for call in (old, new))
    if len(before) + len(after) > 10 * MAX_COMPARED:
        return Code(_("Too long to compare."))
    lines = list(difflib.unified_diff(before, after, lineterm="", n=1))[3:]
    return Code(
        visible("\n".join("…" if it.startswith("@@") else it for it in lines)) or _("Nothing."), "diff"
    )


def diff(old: str, new: str) -> str:
    """Every line of both texts, marked as kept, removed or added."""
    before, after = old.split("\n"), new.split("\n")
    if old != new and len(before) + len(after) <= MAX_COMPARED:
        return "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=MAX_COMPARED))[3:])
    return "\n".join([*(f"-{it}" for it in before), *(f"+{it}" for it in after)])


def _folded(command: str) -> str:
    """So that blank lines cannot push the end of a command out of sight."""
    return re.sub(r"\n(?: *+\n){6,}", lambda found: f"\n⟨⏎ × {found[0].count(chr(10))}⟩\n", command)


def _step(
    _: Gettext, number: int, step: Call, written: Mapping[str, Any], workspace: str | None
) -> list[Block]:
    risk = badge(_, assess(step, workspace).risk.label)
    tool = inline(f"{step.server} › {step.tool}" if step.server else step.tool)
    extra = {key: value for key, value in written.items() if key not in ("tool", "server", "arguments")}
    return [line(Words(f"{number}. {risk} · ", "bold"), tool), *lay_out(_, step, workspace), *fields(extra)]
