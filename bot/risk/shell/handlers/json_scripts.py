"""Recognises Python that only picks JSON apart and prints it, which agents write where others use `jq`.

No two such scripts are the same, so they share one grant. Each module, built-in and attribute that they
use must be listed here.
"""

import ast
import builtins
import warnings

from bot.risk.budget import spend

_MAX_LENGTH = 4000
_MODULES = ("json", "sys", "re", "collections")
_BUILTINS = """abs all any bool dict enumerate filter float int isinstance len list map max min next
    print range repr reversed round set sorted str sum tuple type zip id Exception KeyError TypeError
    ValueError"""
_ATTRIBUTES = """load loads dumps JSONDecodeError stdin stderr argv exit read readlines Counter
    defaultdict most_common get items keys values append extend add update pop setdefault sort count
    index join split splitlines strip lstrip rstrip replace lower upper startswith endswith find ljust
    rjust search match findall sub group"""
_FORBIDDEN = frozenset(vars(builtins)).union(["help", "license", "credits"]) - frozenset(_BUILTINS.split())
_ALLOWED = frozenset(_ATTRIBUTES.split())


def json_files_read(code: str) -> list[str] | None:
    """The files that such a script opens, which may be none. None for any other script."""
    if "json" not in code or len(code) > _MAX_LENGTH or "coding" in code:
        return None
    spend(4 * len(code))
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    opened = {
        id(node.func): name for node in nodes if isinstance(node, ast.Call) and (name := _file_of(node))
    }
    return list(opened.values()) if all(id(node) in opened or _is_harmless(node) for node in nodes) else None


def _file_of(call: ast.Call) -> str | None:
    """The JSON file that this names outright and opens with no mode, which is to read."""
    match call:
        case ast.Call(ast.Name("open"), [ast.Constant(str(name))], []) if name.endswith((".json", ".jsonl")):
            return name
        case _:
            return None


def _is_harmless(node: ast.AST) -> bool:
    match node:
        case ast.Import(names=names):
            return all(alias.name in _MODULES for alias in names)
        case ast.ImportFrom(module=module, names=names, level=0):
            return module in _MODULES and all(alias.name in _ALLOWED for alias in names)
        case ast.Name(id=name):
            return name not in _FORBIDDEN and not name.startswith("__")
        case ast.Attribute(attr=name):
            return name in _ALLOWED
        case _:
            return not isinstance(node, ast.ImportFrom | ast.ClassDef | ast.Match)
