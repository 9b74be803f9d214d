"""WeCom's template card with buttons. The lengths that WeCom only recommends are limits here."""

import re

from tests.fakes import commonmark

KEYS = {"card_type", "task_id", "main_title", "sub_title_text", "button_list"}


def problem_with(card):
    """WeCom's code for what is wrong, and the rule that it breaks."""
    buttons, title = card.get("button_list", []), card.get("main_title", {}).get("title", "")
    keys = [button["key"] for button in buttons]
    rules = [
        (card.get("card_type") == "button_interaction" and card.keys() <= KEYS, 40058, "unknown type or key"),
        (re.fullmatch(r"[\w@-]{1,128}", card.get("task_id", ""), re.ASCII), 40058, "bad task_id"),
        (0 < len(title) <= 26, 40058, "a title has 1 to 26 characters"),
        (len(card.get("sub_title_text", "")) <= 112, 40058, "sub_title_text has at most 112 characters"),
        (0 < len(buttons) <= 6, 40016, "a card has 1 to 6 buttons"),
        (all(0 < len(it["text"]) <= 10 for it in buttons), 40058, "a button has 1 to 10 characters"),
        (all(it["style"] in (1, 2, 3, 4) for it in buttons), 40058, "bad style"),
        (len(set(keys)) == len(keys), 40058, "two buttons have one key"),
        (all(0 < len(key.encode()) <= 1024 for key in keys), 40058, "a key has 1 to 1,024 bytes"),
        (not commonmark.ADDRESS.search(raw_text(card)), 40058, "an address on a card may become a link"),
    ]
    return next(((code, rule) for holds, code, rule in rules if not holds), None)


def raw_text(card):
    return f"{card.get('main_title', {}).get('title', '')}\n{card.get('sub_title_text', '')}".strip()


def text_of(card):
    return commonmark.as_seen(raw_text(card))
