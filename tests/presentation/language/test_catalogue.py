"""Every message has one sound translation, and every translation has a message."""

import ast
import re
from string import Formatter
from typing import get_args

import pytest
from babel.messages.pofile import read_po

from bot.chat.replies import choice_in
from bot.config.model import Language
from bot.presentation.language import translator
from tests.presentation.language.sources import BOT, KEYWORDS, as_po, messages

# What a person types or looks for, which must stay as it is.
LITERAL = re.compile(r"/[a-z]+|NODGATE_\w+|\bnodgate\b|\b(?:auto|execute|manual)\b|[0-9]+", re.ASCII)


@pytest.fixture(scope="module", params=[it for it in get_args(Language) if it != "en"])
def path(request):
    return BOT / f"presentation/locale/{request.param}.po"


@pytest.fixture(scope="module")
def translations(path):
    with path.open("rb") as file:
        return {it.id: it.string for it in read_po(file, abort_invalid=True) if it.id}


def placeholders(text):
    return {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}


def test_every_message_is_translated(path, translations):
    if missing := [it for it in messages() if not translations.get(it)]:
        pytest.fail(f"Add these to {path.name}:\n\n{as_po(dict.fromkeys(missing, ''))}", pytrace=False)


def test_no_translation_outlives_its_message(path, translations):
    if stale := {it: text for it, text in translations.items() if it not in messages()}:
        pytest.fail(f"Remove these from {path.name}:\n\n{as_po(stale)}", pytrace=False)


def test_a_translation_keeps_its_placeholders(translations):
    assert {it: text for it, text in translations.items() if placeholders(it) != placeholders(text)} == {}


def test_a_translation_keeps_commands_settings_and_numbers(translations):
    lost = {it: set(LITERAL.findall(it)) - set(LITERAL.findall(text)) for it, text in translations.items()}
    assert {it: words for it, words in lost.items() if words} == {}


def test_the_catalogue_is_sorted_and_holds_only_entries(path, translations):
    assert path.read_text(encoding="utf-8").split("\n\n")[1:] == as_po(translations).split("\n\n")


def test_the_product_reads_each_entry_as_it_is_written(path, translations):
    _ = translator(path.stem)
    assert {it: _(it) for it in translations} == translations


def test_the_replies_that_a_translation_suggests_do_decide(path):
    suggestions = [translator(path.stem)(it) for it in messages() if "yes or no" in it]
    assert {tuple(map(choice_in, re.findall("“(.+?)”", it))) for it in suggestions} == {("approve", "deny")}


def test_no_message_hides_from_the_extractor():
    """Babel sees neither a call inside an f-string, before Python 3.12, nor gettext under another name."""
    given = {
        node.args[0].value
        for source in BOT.rglob("*.py")
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant)
        if getattr(node.func, "id", getattr(node.func, "attr", "")) in (*KEYWORDS, "language", "_gettext")
    }
    assert "Approve" in given
    assert given - messages() == set()
