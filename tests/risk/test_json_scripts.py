"""Code here is data to classify. None is ever run."""

import shlex

import pytest

from bot.risk.assessment import assess
from bot.risk.model import Call, Risk, Scope

SHARED = Scope("command", "python3 -c reading JSON")


def part_of(command):
    [part] = [
        it for it in assess(Call("Bash", {"command": command}, context={"cwd": "/srv/app"})).parts if it.risk
    ]
    return part


@pytest.mark.parametrize(
    "code",
    [
        "import json, sys; print(json.load(sys.stdin)['a'])",
        "import json\nfor it in json.load(open('a.json')):\n    print(f\"{it['c']:>5}\".upper())",
    ],
)
def test_scripts_that_only_read_json_share_a_grant_but_still_ask(code):
    part = part_of(f"python3 -c {shlex.quote(code)}")
    assert (part.risk, part.scope.name, part.routine) == (Risk.MEDIUM, SHARED.name, False)


@pytest.mark.parametrize(
    "code",
    [
        "import os",
        "from sys import modules",
        "from . import json",
        "open('a.json', 'w')",
        "open('a.json', mode='w')",
        "f = open; f('a.json', 'w')",
        "print(open(input()).read())",
        "json.codecs.open('a', 'w')",
        "__import__('os')",
        "getattr(json, 'codecs')",
        "().__class__",
        "ｅｖａｌ('1')",
        "print(f'{eval(\"1\")}')",
        "match json:\n  case object(codecs=c): pass",
        "def broken(",
    ],
)
def test_anything_more_does_not(code):
    part = part_of(f"python3 -c {shlex.quote('import json' + chr(10) + code)}")
    assert part.scope is None or part.scope.name != SHARED.name


def test_code_that_the_shell_fills_in_does_not():
    assert part_of("python3 -c \"import json; print('$(cat a)')\"").scope is None


def test_a_secret_is_found_however_its_name_is_spelt():
    assert part_of("python3 -c \"import json; print(open('creden' 'tials.json').read())\"").risk is Risk.HIGH
