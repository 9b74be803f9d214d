"""A card's text as WeCom's markdown.

Nothing says that WeCom links nothing within code, so other people's text is both fenced and unlinked.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

from adapters.content import Block, Card, Code, Link, Mention, Quoted, Span, Words
from adapters.inert import joined_markdown, showable, unlinked

MAX_BYTES = 20_480
MAX_BODY_BYTES = 12_000  # the rest is left for spelling out the buttons
# No more than CommonMark would read as markup, in case one of WeCom's apps shows the backslash.
MARKUP = re.compile(
    r"[\\*~|`<\[\]]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^>|^[#+=-](?=[ #=-]|$)|(?<=\d)\.(?= )", re.MULTILINE
)
STARS = {"plain": "", "bold": "**", "italic": "*"}


def render(blocks: Iterable[Block]) -> str:
    lines = (_fenced(it.text) if isinstance(it, Code) else _line(it.spans) for it in blocks)
    return "\n".join(lines).strip()


def fits(card: Card) -> bool:
    for block in card.blocks:
        for part in (block,) if isinstance(block, Code) else block.spans:
            if showable(part.text) != part.text or "```" in part.text:
                return False
    return len(render(card.blocks).encode()) <= MAX_BODY_BYTES


def _line(spans: Iterable[Span]) -> str:
    return joined_markdown(map(_markup, spans)) + "  "  # two spaces end a line in any Markdown


def _markup(span: Span) -> str:
    match span:
        case Quoted(text) if "`" in text or "\n" in text:
            return f"\n{_fenced(text)}\n"
        case Quoted(text):
            return f"`{unlinked(showable(text))}`" if text.strip() else text
        case Words(text, style):
            return re.sub(r"\S(?:.*\S)?", lambda it: STARS[style] + _escaped(it[0]) + STARS[style], text)
        case Link(url, text):
            return f"[{_escaped(text)}]({quote(url, safe=':/?#&=%+')})"
        case Mention(id=person):
            return f"<@{person}>"
    return _escaped(span.text)


def _escaped(words: str) -> str:
    return MARKUP.sub(r"\\\g<0>", showable(words))


def _fenced(text: str) -> str:
    """A fence has no escapes, so a third backtick is spelled out."""
    body = re.sub(r"(?<=``)`", "⟨U+0060⟩", unlinked(showable(text)))
    return f"```\n{body}\n```" if text else ""
