"""Markdown as a person would see it in a messenger that follows CommonMark."""

import re

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
ADDRESS = re.compile(r"\w+://[^\s\u200b]+|[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b|<@[^>]+>")


def as_seen(text):
    return text.replace("\u200b", "")


def read(markdown, *, links_in_code):
    """The text, and whatever in it would be a link, a mention or a tag."""
    lines, live = [], []
    for block in PARSER.parse(markdown):
        if block.type in ("fence", "code_block"):
            lines.append(block.content.removesuffix("\n"))
            live += ADDRESS.findall(block.content) if links_in_code else []
        elif block.type == "html_block":
            live.append(block.content)
        elif block.type == "inline":
            lines.append("")
            for token in block.children:
                if token.type in ("link_open", "image"):
                    live.append(token.attrs.get("href") or token.attrs["src"])
                elif token.type == "html_inline":
                    live += [] if token.content.startswith("</") else [token.content]
                elif token.type in ("softbreak", "hardbreak"):
                    lines[-1] += "\n"
                else:
                    lines[-1] += token.content
                    live += ADDRESS.findall(token.content) if links_in_code or token.type == "text" else []
    return as_seen("\n".join(lines)), live
