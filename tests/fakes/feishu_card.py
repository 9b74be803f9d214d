"""Feishu's card JSON 2.0, as far as nodgate uses it. Like Feishu, it refuses a key that it does not know."""

import re

from tests.fakes import commonmark

KEYS = {
    "div": {"text"},
    "markdown": {"content"},
    "plain_text": {"content"},
    "column_set": {"flex_mode", "columns"},
    "column": {"width", "elements"},
    "button": {"text", "type", "behaviors"},
}


class BadCard(Exception):
    pass


def require(holds, rule):
    if not holds:
        raise BadCard(rule)


class Shown:
    """Bare addresses in plain text count as live, since nobody has seen that they are not."""

    def __init__(self, card, open_ids):
        self.lines, self.live, self.buttons, self.values, self._count = [], [], {}, {}, 0
        require(card.get("schema") == "2.0", "schema must be 2.0")
        require(card.keys() <= {"schema", "config", "header", "body"}, "unknown key in the card")
        config = card.get("config", {})
        require(config.keys() <= {"update_multi", "enable_forward", "summary"}, "unknown key in config")
        require(config.get("update_multi", True), "a 2.0 card is shared")
        self.forwardable = config.get("enable_forward", True)
        for element in card["body"]["elements"]:
            self._take(element)
        require(self._count <= 200, "more than 200 elements")
        mentioned = re.findall(r"<at id=(\S+?)>", " ".join(self.live))
        require(set(mentioned) <= {*open_ids, "all"}, "a mention needs this app's open id")
        self.live = [re.sub(r"ou_\w+", lambda it: open_ids.get(it[0], it[0]), item) for item in self.live]
        self.text = "\n".join(self.lines)

    def _take(self, element):
        match self._tag_of(element):
            case "div":
                text = self._plain(element["text"])
                self.lines.append(commonmark.as_seen(text))
                self.live += commonmark.ADDRESS.findall(text)
            case "markdown":
                text, live = commonmark.read(element["content"], links_in_code=False)
                self.lines.append(text)
                self.live += live
            case "column_set":
                for column in element["columns"]:
                    require(self._tag_of(column) == "column", "a column set holds columns")
                    for child in column["elements"]:
                        self._take(child)
            case "button":
                label, (behavior,) = self._plain(element["text"]), element["behaviors"]
                require(len(label) <= 100, "a button's text has at most 100 characters")
                require(element["type"] in ("default", "primary", "danger"), "unknown type of button")
                require(behavior["type"] == "callback", "unknown behavior")
                require(isinstance(behavior["value"], dict), "a button's value is an object")
                self.buttons[label] = behavior["value"]["data"]
                self.values[behavior["value"]["data"]] = behavior["value"]

    def _plain(self, element):
        require(self._tag_of(element) == "plain_text", "plain text is needed here")
        return element["content"]

    def _tag_of(self, element):
        self._count += 1
        tag = element.get("tag")
        require(tag in KEYS and element.keys() - {"tag"} <= KEYS[tag], f"unknown tag or key in {tag}")
        return tag
