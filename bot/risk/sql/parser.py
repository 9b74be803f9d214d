"""Confirms with sqlglot that a query only reads. Imported on first use, since sqlglot is slow to load."""

from functools import cache, lru_cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from bot.risk.sql.rules import PURE_FUNCTION, READS, UNKNOWN, UNREADABLE, Finding

_LIKELY_DIALECTS = ("postgres", "mysql", "sqlite", "tsql")
_OTHER_DIALECTS = ("duckdb", "bigquery", "snowflake", "clickhouse", "oracle", "redshift", "trino")
_STEPS_PER_TOKEN = 20


class _OutOfSteps(Exception):
    pass


class _Budget(Parser):
    """sqlglot backtracks, and takes exponential time over forty JOINs with no ON."""

    steps_left = 0

    def _advance(self, times: int = 1) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise _OutOfSteps
        super()._advance(times)


@cache
def _parser_class(grammar: type[Parser]) -> type[_Budget]:
    return type(grammar.__name__, (_Budget, grammar), {})


@lru_cache(maxsize=256)
def judge_query(query: str, dialect: str) -> Finding:
    for name in (dialect,) if dialect in _LIKELY_DIALECTS + _OTHER_DIALECTS else _LIKELY_DIALECTS:
        grammar = Dialect.get_or_raise(name)
        try:
            tokens = grammar.tokenize(query)
            # sqlglot logs statements that it does not know, secrets and all, so it is given queries only.
            if any(token.token_type.name in ("SEMICOLON", "COMMAND") for token in tokens):
                continue
            parser = _parser_class(grammar.parser_class)(dialect=grammar)
            parser.steps_left = _STEPS_PER_TOKEN * len(tokens)
            [tree] = parser.parse(tokens, query)
        except (_OutOfSteps, RecursionError):
            return UNKNOWN
        except Exception:  # besides its own errors, it raises plain ones on odd input
            continue
        if tree is None or tree.find(exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock):
            return UNKNOWN
        called = (call.name.lower() for call in tree.find_all(exp.Anonymous))
        return READS if all(map(PURE_FUNCTION.fullmatch, called)) else UNKNOWN
    return UNREADABLE


def is_pure(function: str) -> bool:
    """Whether a name before a parenthesis is a keyword, or a function that is known to change nothing."""
    known = (Parser.FUNCTIONS, Parser.FUNCTION_PARSERS, Tokenizer.KEYWORDS)
    return any(function.upper() in names for names in known) or bool(PURE_FUNCTION.fullmatch(function))
