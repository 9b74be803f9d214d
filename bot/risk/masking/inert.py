"""How much of a secret may be hidden: only text that can neither run nor steer what runs.

Quoting is not trusted to make text harmless, since `ssh host login --password 'a;reboot'` unquotes it.
"""

import re

MASK = "••••"
BETWEEN_ARGUMENTS = "\x1f"  # joins an argv list so that it reads as one command; `\s` matches it

Span = tuple[int, int]

_NEVER = r"""\s"'`\\;&|<>()$,\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff"""
_COMMA = r",(?![\w.-]{1,60}=|[\s\"']|$)"  # `--set password=x,replicas=0` goes on after the comma
_DOLLAR = r"\$(?![({\[]|[A-Z_]{2}[A-Z\d_]*+(?![a-z]))"
_BARE_WORD = re.compile(rf"(?:[^{_NEVER}{{}}]++|{_COMMA}|\\[!#*?]|\$(?=[$\s]|$)\$*+(?![({{\[])\w*+)*+")
_QUOTED_WORD = re.compile(rf"(?:[^{_NEVER}]++|{_COMMA}|{_DOLLAR})*+")
_OPERATORS = re.compile(r"[;&|<>()]++")
_SPACES = re.compile(r",? ++")

_PROGRAMS = (
    r"reboot|shutdown|halt|poweroff|rm|rmdir|dd|mkfs[.\w]*|shred|wipefs|kill|killall|pkill|sudo|su|doas|eval"
    r"|(?:ba|z|da|k|fi)?sh|python[\d.]*|node|perl|ruby|php|curl|wget|nc|ssh|scp|chmod|chown|mv|cp|git|make"
    r"|docker|kubectl|terraform|systemctl|crontab|dropdb|npm|npx|pip"
)
_KEYWORDS = (
    r"true|false|null|nil|none|undefined|yes|no|on|off|all|required|optional|include|omit|same-origin|inherit"
    r"|read|write|basic|bearer|str|string|bytes|int|bool|boolean|any|await|new|lambda|function"
)
_MEANINGFUL = re.compile(
    rf"(?:{_PROGRAMS}|{_KEYWORDS}|0x[0-9a-f]{{40}}|%s|%\w+%|\{{\w*\}}|\*+|[\[\]{{}}=:.!?-]+|•+)\Z"
    r"|--?[a-z]{1,20}(?:[-=][a-z-]*)?\Z|\{\{|\$[a-z_]\w*\Z|\$\d\Z|[a-z][a-z0-9+.-]{1,20}://|(?:id|src|env|type)=\w"
    r"|[\w./-]{1,200}\.(?:sh|py|js|json|ya?ml|txt|pem|key|env|db|sql|conf)\Z",
    re.IGNORECASE,
)
_PATH = re.compile(r"[@<]?(?:/|~/|~\Z|\.\.?/|\*/|[A-Za-z]:/)|.*?/\.\./")
_SYSTEM_PATH = re.compile(r"bin/|(?:^|/)(?:tmp|home|root|var|etc|usr|opt|srv|dev|mnt|Users)/")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")
_RANDOM = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=%-]{16,}")
_UNLIKE_A_PROGRAM = re.compile(r"(?=\S{8})(?:(?=\S*\d)\S*?[A-Z]|\S*?\d[a-z]\S*?\d|[a-z]++\d{2})")
_COULD_BE_A_NAME = re.compile(r"[a-z_.][\w.+-]*|[A-Z][A-Z_.]+|[A-Z][a-z.]+|\w+=.+|.*[/~*].*|-.*")
_SQL_WORD = re.compile(r"or|union|select|drop|delete|update|insert|where|exec", re.IGNORECASE)
_QUOTING = re.compile(r"""['"]|\\(?=[^\w\s])""")
_ENDS_A_STRING = re.compile(r"""['"]\)*+(?:--|/\*|[#=|]|(?:or|and|union)\b)""", re.IGNORECASE)  # of SQL
_EXPANDS = re.compile(
    r"`|(?!" + _DOLLAR + r")\$|[<>]\(|\{\{|\\[nrx0-9]|[;&|<>] |[;&|][^\s;&|]++ |[<>]\w++\.\w|/\.\.|://"
)
_FRAGMENT = re.compile(r"""[^\s;&|<>()'"\\]+""")
_PROGRAM = re.compile(_PROGRAMS, re.IGNORECASE)
_MAX_PASSWORD_LENGTH = 200


def is_only_data(value: str) -> bool:
    """For a value that no shell reads: whether it would not be code even to a tool that is careless with it.

    Unlike `hideable`, this takes a lone unknown word after an operator for more of the password.
    """
    if len(value) > _MAX_PASSWORD_LENGTH or not value.isprintable():
        return False
    words = _FRAGMENT.findall(value) + _FRAGMENT.findall(_QUOTING.sub("", value))
    return not (_EXPANDS.search(value) or _ENDS_A_STRING.search(value)) and not any(
        _PROGRAM.fullmatch(word) or _SQL_WORD.fullmatch(word) or _PATH.match(word) or word[0] in "-*"
        for word in words
    )


def looks_random(value: str) -> bool:
    return _RANDOM.fullmatch(value) is not None


def could_be_a_command(value: str) -> bool:
    """For a value that starts a line, which a shell may run. Programs are not named like passwords."""
    return _UNLIKE_A_PROGRAM.match(value) is None


def is_key_material(value: str) -> bool:
    """Base64 that is no path, though paths are made of the same characters."""
    return bool(_BASE64.fullmatch(value)) and value != value.lower() and not _SYSTEM_PATH.search(value)


def hideable(text: str, start: int, end: int | None = None) -> Span | None:
    """The part of the value at `start` that a mask may cover. `end` is known for a quoted or whole value."""
    word = _BARE_WORD.match(text, start) if end is None else _QUOTED_WORD.match(text, start, end)
    if not word or _means_something(word[0]):
        return None
    stop = word.end()
    if end is not None and stop < end and (_is_passphrase(text, stop, end) or _is_noise(text[start:end])):
        return start, end
    if stop == start or (text[stop : stop + 1] == "(" and word[0].replace(".", "_").isidentifier()):
        return None
    return start, stop


def _means_something(word: str) -> bool:
    if _MEANINGFUL.match(word):
        return True
    return bool(_PATH.match(word)) and not (len(word) >= 20 and is_key_material(word))


def _words_after(separator: re.Pattern[str], text: str, start: int, end: int) -> list[str] | None:
    """The inert words that fill the span, each after a separator; None if it holds anything else."""
    words = []
    while start < end:
        gap = separator.match(text, start, end)
        word = gap and _QUOTED_WORD.match(text, gap.end(), end)
        if not word:
            return None
        words.append(word[0])
        start = word.end()
    return words


def _is_passphrase(text: str, start: int, end: int) -> bool:
    words = _words_after(_SPACES, text, start, end)
    return words is not None and not any(
        word.startswith("-") or _PATH.match(word) or _SQL_WORD.fullmatch(word) for word in words
    )


def _is_noise(value: str) -> bool:
    """A generated password such as `k9&Xq2'7Lp`, where no program or file could follow an operator."""
    if len(value) > _MAX_PASSWORD_LENGTH or _ENDS_A_STRING.search(value):
        return False
    unquoted = _QUOTING.sub("", value)
    first = _QUOTED_WORD.match(unquoted)
    if not first or _means_something(first[0]):
        return False
    words = _words_after(_OPERATORS, unquoted, first.end(), len(unquoted))
    return words is not None and not any(_COULD_BE_A_NAME.fullmatch(word) for word in words)
