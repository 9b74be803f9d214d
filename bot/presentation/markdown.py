"""An agent's Markdown, made easy to read. Nothing in it becomes a link, and nothing is hidden."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from adapters.content import Block, Code, Line, Quoted, Span, Words
from bot.presentation.text import plain, visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_LENGTH = 20_000
BAR = "▎"  # starts each of the agent's lines, so that none can pass for one of ours

_CHINESE = "\u4e00-\u9fff，、；：！？（）“”《》"
_RUN = re.compile(rf"(?:[^\s{_CHINESE}。]|。(?=[A-Za-z]))+")
# What no messenger turns into a link, a mention or a command. Every other word is shown as code.
_ORDINARY = re.compile(
    r"""[("']*(?:[^\W\d_]+(?:['’-][^\W\d_]+)*\d{0,3}|\d{1,4}%?|[-–—→&=+])?[)"']*[,.;:!?]?"""
)


def prose(text: str, *, bold: bool = False) -> list[Span]:
    """One line of someone else's sentences, in the ordinary typeface wherever that is safe."""
    spans: list[Span] = []
    start = 0
    for run in _RUN.finditer(text):
        joins_the_next = run[0].endswith((".", ":")) and text[run.end() : run.end() + 1].strip()
        if joins_the_next or not _ORDINARY.fullmatch(run[0]):
            spans += [Words(text[start : run.start()], "bold" if bold else "plain"), Quoted(run[0])]
            start = run.end()
    return [it for it in (*spans, Words(text[start:], "bold" if bold else "plain")) if it.text]


def render(text: str) -> list[Block]:
    source = visible(text)
    blocks = list(_blocks(_parser().parse(source))) if len(source) <= MAX_LENGTH else []
    # The parser drops what is nested too deeply. Then the source is shown as it is.
    kept = plain(blocks) + "".join(it.language for it in blocks if isinstance(it, Code))
    return blocks if blocks and _letters(kept) == _letters(source) else [Code(source)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Links, images, references and HTML stay off, so they show as they were written.
    return MarkdownIt("zero").enable(["heading", "list", "fence", "emphasis", "backticks", "newline"])


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _blocks(tokens: Sequence["Token"]) -> Iterator[Block]:
    depth, marker, heading = 0, "", False
    for token in tokens:
        match token.type:
            case "list_item_open":
                marker += f"{token.info}. " if token.info else "• "
                depth += 1
            case "list_item_close":
                depth -= 1
            case "heading_open" | "heading_close":
                heading = token.nesting == 1
            case "fence":
                language = token.info if re.fullmatch("[a-z]{1,12}", token.info) else ""
                yield Code(token.content.removesuffix("\n") or " ", language)
            case "inline" if all(it.lstrip().startswith("|") for it in token.content.split("\n")):
                yield Code(token.content)  # a table needs a fixed width
            case "inline":
                for spans in _lines(token.children or [], heading):
                    yield Line((Words(BAR + "   " * (depth - bool(marker)) + marker), *spans))
                    marker = ""


def _lines(tokens: Sequence["Token"], heading: bool) -> Iterator[list[Span]]:
    pieces: list[tuple[str, str]] = []  # each with its look
    marks: list[str] = []  # of the open emphases; empty for one that is shown as bold
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        text = token.content
        if token.nesting == 1:
            # In `__init__`, `a*b*c` and `src/**/x/**` the marks are part of a name.
            is_bold = token.markup == "**" and following and not following.content.startswith(("/", "."))
            marks.append(text := "" if is_bold else token.markup)
        elif token.nesting == -1:
            text = marks.pop()
        if token.type.endswith("break"):
            pieces.append(("break", ""))
        elif text:
            look = "code" if token.type == "code_inline" else "bold" if heading or "" in marks else "plain"
            pieces.append((look, text))
    for is_break, row in groupby(pieces, lambda it: it[0] == "break"):
        if not is_break:
            yield _spans(
                [(look, "".join(it[1] for it in run)) for look, run in groupby(row, lambda it: it[0])]
            )


def _spans(pieces: Sequence[tuple[str, str]]) -> list[Span]:
    spans: list[Span] = []
    for look, text in pieces:
        new = [Quoted(text)] if look == "code" else prose(text, bold=look == "bold")
        # Two harmless halves, as in `evil.**com**`, may make an address.
        if spans and isinstance(new[0], Words) and not isinstance(spans[-1], Quoted):
            seam = spans[-1].text[-1] + new[0].text[0]
            if re.fullmatch(r"[.:。][\w]|\d\d", seam, re.ASCII) or re.fullmatch(r"\.\w", seam):
                spans[-1:] = [Words(spans[-1].text[:-1]), Quoted(seam[0])]
        spans += new
    return spans
