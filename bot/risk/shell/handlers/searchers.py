"""Programs that pick lines or fields out of files."""

import re

from bot.risk import filenames, paths
from bot.risk.budget import spend
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import Stream, is_secret_variable
from bot.risk.shell.options import Options
from bot.risk.shell.rules import Programs, Rules
from bot.risk.shell.settings import names_a_secret

_GREP_VALUED = (
    "-e --regexp -m --max-count -A -B -C --context --after-context --before-context --include --exclude"
    " --exclude-dir -d -D --label"
)
_RG_VALUED = (
    "-e --regexp -m --max-count -A -B -C --context -g --glob --iglob -t --type -T --type-not -r --replace"
    " -j -M --max-depth -d --color --sort --type-add -E --encoding --max-filesize --max-columns"
)
_STRING = re.compile(r'''"(?:[^"\\]|\\[^(])*+"''')
_ENVIRONMENT = re.compile(r"(?:\$ENV|(?<![\w.$])(?:str)?env)\b(?!\s*:)[.(]?(\w*)")
_LOADS = re.compile(r'''\bload\w{0,10}\(\s*"([^"]*)"''')
_LAST_FIELD = re.compile(r"\.(\w++)\s*+\Z")


def read_widely(command: Command, path: str) -> None:
    """For a program that reads everything under a folder."""
    command.read(path)
    full = paths.normalise(path, command.state.workdir).removesuffix("/*")
    if full in ("/etc", "~/.config") or (paths.is_broad(full) and "tmp" not in full):
        command.note(does.SEARCHES_WIDELY, path, grantable=False)


def _search(command: Command, options: Options) -> None:
    patterns = options.values("-e", "--regexp")
    given = patterns or options.has("-f") or options.exactly("--file", "--files", "--type-list")
    patterns, files = (patterns, options.operands) if given else (options.operands[:1], options.operands[1:])
    if options.exactly("--files"):
        return
    recursive = "grep" not in command.name or options.has("-r", "-R", "--recursive")
    before = len(command.findings)
    for path in files or ["."] * (recursive and command.stdin is None):
        (read_widely if recursive else Command.read)(command, path)
    if len(command.findings) > before and recursive and any(map(is_secret_variable, patterns)):
        command.note(does.REVEALS, patterns[0])
    for glob in options.values("--include", "-g", "--glob", "--iglob"):
        if not glob.startswith("!"):
            command.read(glob)
    if command.stdin and not files and not options.has("-v", "--invert-match"):
        # From a list of files, as in `ls -a | grep env | xargs cat`, it may pick a secret one.
        names = [pattern[:100].replace("\\", "").strip("^$") for pattern in patterns[:10]]
        if picked := tuple(filter(filenames.is_secret, [*names, *(f".{name}" for name in names)])):
            command.output = Stream(None, command.stdin.taints | {"crafted"}, command.stdin.paths + picked)


def _query(command: Command, options: Options) -> None:
    """jq and its kin: a filter, then files."""
    values = {
        at + step for at, arg in enumerate(command.args) if arg in ("--arg", "--argjson") for step in (1, 2)
    }
    options.operands = [command.args[at] for at in options.positions if at not in values]
    operands = options.operands[options.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) :]
    for path in operands[not options.has("-f", "--from-file") :]:
        command.read(path)
        if command.name != "jq" and options.has("-i", "--inplace", "--in-place"):
            command.write(path)
    program = "".join(operands[:1])
    spend(len(program))
    for path in _LOADS.findall(program):
        command.read(path)
    for name in _ENVIRONMENT.findall(_STRING.sub("", program)):
        if not name or is_secret_variable(name):
            command.note(does.REVEALS, program)
    if operands[1:] and (field := _LAST_FIELD.search(program)) and names_a_secret(field[1]):
        command.note(does.REVEALS, program)


PROGRAMS: Programs = {
    "grep egrep fgrep zgrep zegrep bzgrep xzgrep ggrep rgrep pcregrep pdfgrep": Rules(
        otherwise=does.READS, valued=_GREP_VALUED, reads="-f --file", files=_search
    ),
    "rg ag ack": Rules(
        otherwise=does.READS,
        valued=_RG_VALUED,
        reads="-f --file",
        runs="--pre --hostname-bin --pager",
        files=_search,
    ),
    "jq gojq jaq yq xq tomlq": Rules(
        (does.WORKS, "-s=*|--split-exp=*"), otherwise=does.READS, valued="--indent -o -I -p", files=_query
    ),
}
