"""What SQL does to which table, as a grant names it: `SELECT`, or `UPDATE orders`."""

import re

from bot.risk.model import Risk, Scope
from bot.risk.sql import assess_sql, rules
from bot.risk.sql.text import Statement, readings

READS = Scope("sql", "SELECT")

_TABLE = r"(?P<table>[\w¤]++(?: ?\. ?[\w¤]++){0,2})"
_WRITES = {
    "UPDATE": rf"update (?:only )?{_TABLE}(?: (?:as )?(?!set\b)\w++)? set ",
    "INSERT": rf"insert (?:ignore |or ignore )?into {_TABLE}",
    "REPLACE": rf"(?:replace|upsert|insert or replace) into {_TABLE}",
    "DELETE": rf"delete from (?:only )?{_TABLE}(?: (?:as )?\w++)? where ",
    "CREATE": rf"create (?:temp(?:orary)? )?(?:table|view) (?:if not exists )?{_TABLE}",
    "ALTER": rf"alter table (?:if exists )?(?:only )?{_TABLE}",
    "INDEX": rf"create (?:unique )?index [\w¤ ]{{0,200}}?\bon {_TABLE}",
}
# Each database quotes a table's name in its own way, which the others refuse.
_MISQUOTED = re.compile(r"(?:update|(?:insert|replace) into|delete from|\w+ table) [\w.]*+ ?(?:''|[`\[])")
_UPSERTS = re.compile(r"\b(?:do|key) update\b")
_WRITES_MORE = re.compile(r"(?<![¤.@])\b(?:insert|merge|(?<!\bon )delete)\b")
_CALL = re.compile(r"(?:[=,(+|-]|\bselect|\bwhere|\band) ?([\w.¤]++) ?\(")
_MAX_STATEMENTS = 50


def sql_scopes(sql: str) -> tuple[Scope, ...]:
    """One for each kind of thing that it does. None at all if any statement cannot be named so."""
    statements = dict.fromkeys(statement for found, _ in readings(sql, None) for statement in found)
    if len(statements) > _MAX_STATEMENTS:
        return ()
    named = {statement: _scopes_of(statement) for statement in statements}
    understood = {statement.text for statement, scopes in named.items() if scopes}
    for statement, scopes in named.items():
        if not scopes and not (statement.text in understood and _MISQUOTED.match(statement.outline)):
            return ()
    return tuple(dict.fromkeys(scope for scopes in named.values() for scope in scopes))


def _scopes_of(statement: Statement) -> list[Scope]:
    for verb, pattern in _WRITES.items():
        if match := re.match(pattern, statement.outline):
            rest = statement.outline[match.end() :]
            if rules.UPDATE.search(rest) or _WRITES_MORE.search(rest) or _calls_unknown(verb, rest):
                return []
            table = re.sub("[¤ ]", "", match["table"])
            verbs = (verb, "UPDATE") if _UPSERTS.search(rest) else (verb,)
            return [Scope("sql", f"{each} {table}") for each in verbs]
    return [READS] if assess_sql(statement.text).risk is Risk.LOW else []


def _calls_unknown(verb: str, rest: str) -> bool:
    """A function that the database's owner wrote may change any table."""
    from bot.risk.sql.parser import is_pure

    changes_rows = verb in ("UPDATE", "INSERT", "REPLACE", "DELETE")
    return changes_rows and not all(map(is_pure, _CALL.findall(rest)))
