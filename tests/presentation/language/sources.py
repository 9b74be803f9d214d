"""The messages that the product can show, and the catalogue's entries for them."""

import io
import itertools
import json
import re
from functools import cache
from pathlib import Path
from typing import get_args

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import write_po

import bot
from bot.config.load import parse_config
from bot.config.model import Ask, Profile, RiskName, Switch
from bot.policy import effective
from tests.presentation.language.stored import stored_sentences

BOT = Path(bot.__file__).parent
KEYWORDS = {"_": None, "N_": None}
METHODS = {"**/*.py": "python", "web/templates/**/*.html": "jinja2.ext:babel_extract"}


@cache
def messages():
    marked = {
        message
        for pattern, method in METHODS.items()
        for path in BOT.glob(pattern)
        for _, message, *_ in extract_from_file(method, path, KEYWORDS)
    }
    return marked | _tool_states() | stored_sentences()


def _tool_states():
    """The policy composes these, so no extractor can see them. They are collected by trying settings."""
    says = [{"ask": ask} for ask in get_args(Ask)] + [{"risk": risk} for risk in get_args(RiskName)]
    rules = [[], *([{"tool": "*", **it}] for it in (*says, {"deny": True}))]
    tried = itertools.product(range(5), get_args(Profile), ([], list(get_args(Switch))), rules)
    agents = {
        f"a{n}": {"approvers": ["ana"], "trust": trust, "profile": profile, "ask_before": held, "rules": rule}
        for n, (trust, profile, held, rule) in enumerate(tried)
    }
    config = parse_config(json.dumps({"people": {"ana": {}}, "agents": agents}))
    said = {
        words
        for agent in config.agents.values()
        for tool in ("Bash", "Edit", "Read", "WebFetch", "plan", "delete_database")
        for words in effective(agent, None, tool)
    }
    return {words for words in said if not re.search(r"[:\d]", words)}  # those name a setting or a line


def as_po(translations):
    """Entries as the catalogue holds them: sorted, unwrapped, and with nothing that goes out of date."""
    catalogue = Catalog()
    for message, translation in translations.items():
        catalogue.add(message, translation).flags.clear()
    text = io.BytesIO()
    write_po(text, catalogue, width=0, omit_header=True, sort_output=True)
    return text.getvalue().decode().rstrip() + "\n"
