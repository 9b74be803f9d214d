"""Every config in the docs loads, every command parses, and every link leads somewhere."""

import re

import click
import pytest

from bot.cli.root import nodgate
from bot.config.load import parse_config
from bot.config.programs import parse_programs
from tests.e2e.docs.pages import PAGES, ROOT, blocks, commands_in

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def check(words, command=nodgate, parent=None):
    """Parses without running, and without looking at the files that are named."""
    context = click.Context(command, parent, **command.context_settings)
    given, rest, _ = command.make_parser(context).parse_args(list(words))
    if isinstance(command, click.Group) and rest:
        subcommand = command.get_command(context, rest[0])
        assert subcommand, f"no command {rest[0]}"
        return check(rest[1:], subcommand, context)
    assert not rest, f"too many arguments: {words}"
    for parameter in command.params:
        value = given.get(parameter.name)
        assert isinstance(value, str | tuple | list) or not parameter.required, (
            f"{words} lacks {parameter.name}"
        )
        if isinstance(parameter.type, click.Choice) and isinstance(value, str):
            parameter.type.convert(value, parameter, context)
    return None


def every_command(command=nodgate):
    yield command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every_command(command.get_command(context, name))


@each_page
def test_every_config_loads(page):
    for text in blocks(page, "yaml"):
        parse = parse_programs if page.name == "programs.md" else parse_config
        parse(text, page.name)


@each_page
def test_every_command_parses(page):
    for text in blocks(page, "sh", "console"):
        for words in commands_in(text):
            check(words)


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", it).lower().replace(" ", "-") for it in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_help_of_every_command_has_an_example_that_parses():
    for command in every_command():
        examples = list(commands_in(command.help.partition("Example")[2]))
        assert examples, command.name
        for words in examples:
            check(words)


@pytest.mark.parametrize(
    "words", [["vault", "sett"], ["token", "agent"], ["status", "--jsn"], ["status", "x"]]
)
def test_a_wrong_command_would_be_noticed(words):
    with pytest.raises((AssertionError, click.UsageError)):
        check(words)
