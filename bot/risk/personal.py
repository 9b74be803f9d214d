"""Finds personal data, and masks what an approver does not need in order to judge the call."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from bot.i18n import N_
from bot.risk.masking import MASK
from bot.risk.values import rewrite_list, rewrite_mapping

_EMAIL, _PHONE, _CARD, _IBAN, _NATIONAL_ID = _KINDS = (
    N_("e-mail"),
    N_("phone"),
    N_("card"),
    N_("IBAN"),
    N_("national id"),
)
# Checking a number costs far more than finding it. Past this many, whatever looks like one is masked.
_MAX_CHECKS = 2000

_LETTER = "A-Za-z0-9_À-ɏ"  # Chinese text has no space before an address
_CANDIDATE = re.compile(
    rf"(?<![{_LETTER}.%+•-])(?P<email>[{_LETTER}.%+-]{{1,64}}+@(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}"
    r"[A-Za-z]{2,24}+)(?![0-9_-]|:\S)"
    r"|(?<![A-Za-z0-9_.+•/-])(?:"
    r"(?P<iban>[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?)"
    r"|(?P<phone>\+\d(?:[ .-]?\(?\d\)?){6,16})"
    r"|(?P<mobile>1[3-9]\d(?:\d{8}|[ -]\d{4}[ -]\d{4}))"  # mainland China's, as people there write them
    r"|(?P<national>\d{3}-\d\d-\d{4}|\d{17}[\dXx]|\d{3}\.\d{3}\.\d{3}-\d\d|[XYZ\d]\d{7}-?[A-Z]"
    r"|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])"
    r"|(?P<card>[2-6]\d{12,18}|[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5})"
    r")(?![A-Za-z0-9_]|[.-]\d)"
)
_CARD_ISSUER = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7]|35|6[045])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{14,17}"
)
_LOGIN = re.compile(r"(?:://[^\s/]*|\b(?:ssh|scp|sftp|rsync|mosh) [^\n;|&]*)\Z")
_PHONE_KEY = re.compile(r"(?:phone|mobile|tel|msisdn|手机|电话)(?:_?(?:number|no|号码?))?$", re.IGNORECASE)
_LOCAL_PHONE = re.compile(r"\(?\d(?:[ .()-]{0,2}\d){6,14}")
# Under these an address says whom a call reaches, or may name a program or package. It is only flagged.
_TARGET_KEY = re.compile(
    r"to|cc|bcc|recipients?|to_(?:e?mail|address)(?:e?s)?|command|cmd|args|script|code|cwd|url|\w*path",
    re.IGNORECASE,
)
# Eleven digits after one of these are its number, though they look like a mobile's.
_NUMBERED = re.compile(
    r"(?:(?:\b|_)(?:id|order|invoice|run|job|view|watch)|(?-i:Id)|订单号?|编号|#)[\s=:：\"']*\Z",
    re.IGNORECASE,
)
_AMOUNT_KEY = re.compile(r"amount|price|total|quantity|cents|balance|limit", re.IGNORECASE)


def scan(value: Any) -> tuple[Any, tuple[str, ...]]:
    """The value with personal data masked (the same object if there is none), and the kinds found."""
    found = _Scan()
    try:
        masked = found.value(value)
    except RecursionError:
        masked = MASK
    return masked, tuple(kind for kind in _KINDS if kind in found.kinds)


class _Scan:
    def __init__(self) -> None:
        self.kinds: set[str] = set()
        self._checks_left = _MAX_CHECKS

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, Mapping):
            return rewrite_mapping(value, self._text, lambda key, inner: self.value(inner, key[-60:]))
        if isinstance(value, list | tuple):
            return rewrite_list(value, [self.value(item, key) for item in value])
        if isinstance(value, str):
            return self._text(value, key)
        if isinstance(value, int) and 10**6 < value < 10**19 and not key.lower().endswith("id"):
            masked = self._text(digits := str(value), key)
            return value if masked is digits else masked
        return value

    def _text(self, text: str, key: str = "") -> str:
        if _AMOUNT_KEY.search(key) and text.isdecimal():
            return text
        if _PHONE_KEY.search(key) and _LOCAL_PHONE.fullmatch(text):
            self.kinds.add(_PHONE)
            return MASK + _last_four(text)
        masked = _CANDIDATE.sub(lambda match: self._masked(match, key), text)
        return text if masked == text else masked

    def _masked(self, match: re.Match[str], key: str) -> str:
        text = match[0]
        if match["email"]:
            name, _, domain = text.partition("@")
            before = match.string[max(0, match.start() - 100) : match.start()]
            if name == "git" or domain.endswith((".png", ".jpg", ".service")) or _LOGIN.search(before):
                return text
            self.kinds.add(_EMAIL)
            return text if _TARGET_KEY.fullmatch(key) else f"{name[0]}{MASK}@{domain}"
        if match["mobile"] and _NUMBERED.search(
            match.string[max(0, match.start() - 12) : match.start()] or key
        ):
            return text
        for kind, is_valid in _CHECKS[match.lastgroup or ""]:
            # What follows a number may look like more of it: `+49 30 901820 12 items`.
            for number in dict.fromkeys((text, text.rpartition(" ")[0] or text)):
                self._checks_left -= 1
                if self._checks_left < 0 or is_valid(number):
                    self.kinds.add(kind)
                    start = {_IBAN: number[:2], _PHONE: number[:3].rstrip(" (-.")}.get(kind, "")
                    return start + MASK + _last_four(number) + text[len(number) :]
        return text


def _last_four(number: str) -> str:
    return "".join(filter(str.isalnum, number))[-4:]


def _is_card(number: str) -> bool:
    from stdnum import luhn

    digits = re.sub(r"[ -]", "", number)
    return bool(_CARD_ISSUER.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(number: str) -> bool:
    from stdnum import iban

    return bool(iban.is_valid(number, check_country=False))


def _is_phone(number: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_possible_number(phonenumbers.parse(number)) and not re.fullmatch(
            r"\+\d+\.\d+", number
        )
    except phonenumbers.NumberParseException:
        return False


def _is_chinese_mobile(number: str) -> bool:
    import phonenumbers

    return phonenumbers.is_valid_number(phonenumbers.parse(number, "CN"))


def _is_national_id(number: str) -> bool:
    from stdnum.br import cpf
    from stdnum.es import dni, nie
    from stdnum.iso7064 import mod_11_2
    from stdnum.it import codicefiscale
    from stdnum.us import ssn

    if len(number) == 18:  # China: a place, a date of birth and a check digit
        return bool(re.match(r"\d{6}(?:19|20)\d\d[01]\d[0-3]", number) and mod_11_2.is_valid(number.upper()))
    is_british = number[:2].isalpha() and number[2:-1].replace(" ", "").isdigit()  # it has no check digit
    return is_british or any(country.is_valid(number) for country in (ssn, cpf, dni, nie, codicefiscale))


_CHECKS: dict[str, tuple[tuple[str, Callable[[str], bool]], ...]] = {
    "iban": ((_IBAN, _is_iban),),
    "phone": ((_PHONE, _is_phone),),
    "mobile": ((_PHONE, _is_chinese_mobile),),
    "national": ((_NATIONAL_ID, _is_national_id), (_CARD, _is_card)),
    "card": ((_CARD, _is_card),),
}
