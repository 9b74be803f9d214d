"""Programs that list files and run a command on each."""

from collections.abc import Iterator, Sequence

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, quoted
from bot.risk.shell.expansion.values import OUTPUT, Stream, Unknown, joined, taints_of
from bot.risk.shell.options import Options, flags
from bot.risk.shell.parsing.syntax import Unreadable
from bot.risk.shell.rules import Programs

_NAMES = flags("-name -iname -path -ipath -wholename")
_RUNS = flags("-exec -execdir -ok -okdir")
_WRITES = flags("-fprint -fprint0 -fprintf -fls")
_FD_RUNS = flags("-x --exec -X --exec-batch")
_FD_VALUED = flags(
    "-e --extension -t --type -E --exclude -d --max-depth -S --size --changed-within --search-path"
)
_XARGS_VALUED = flags(
    "-I -J -n -P -L -d -s -E -a -j -S --max-args --max-procs --delimiter --arg-file --max-lines --jobs"
    " --sshlogin"
)
_MAX_ITEMS = 64


def _found(roots: Sequence[str], names: Sequence[str]) -> list[str]:
    """Globs that stand for the files found."""
    if len(roots) * len(names) > _MAX_ITEMS:
        raise Unreadable
    return [
        Unknown(f"{root}/**/{name}", taints_of(root)) for root in roots or ["."] for name in names or ["*"]
    ]


def _run_each(command: Command, words: Sequence[str], placeholder: str, items: Sequence[str]) -> None:
    command.stdin = None
    if not any(placeholder in word for word in words):
        return command.run([*words, *items])
    if len(items) > _MAX_ITEMS:
        raise Unreadable
    for item in items:
        if sum(word.count(placeholder) for word in words) * len(item) > 65_536:
            raise Unreadable
        command.run([_filled(word, placeholder, item) for word in words])
    return None


def _filled(word: str, placeholder: str, item: str) -> str:
    if placeholder not in word:
        return word
    text = word.replace(placeholder, item)
    return Unknown(text, taints_of(item) | taints_of(word)) if isinstance(item, Unknown) else text


def _find(command: Command) -> None:
    args = [arg for arg in command.args if arg not in ("-H", "-L", "-P", "-E", "-x", "-s")]
    start = next((at for at, arg in enumerate(args) if arg[:1] in "-(!"), len(args))
    if any(root.startswith("$(") and root.endswith(")") for root in args[:start]):  # it may yield an action
        command.note(does.UNSETTLED, grantable=False)
    names: list[str] = []
    actions: list[list[str]] = []
    words, narrowed, deletes = iter(args[start:]), False, False
    previous, grouped = "", False
    for word in words:
        if word in _NAMES and previous not in ("-not", "!"):
            names.append(next(words, ""))
            narrowed = True
        elif word in ("-o", "-or") and previous == "-prune" and not (actions or deletes):
            del names[0 if grouped else -1 :]  # what is skipped is not found
            narrowed = False
        elif word in ("-o", "-or", ","):  # each side that names nothing may match anything
            names += [] if narrowed else ["*"]
            narrowed = False
        elif word in _RUNS or word == "-delete":
            names += [] if narrowed else ["*"]
            deletes |= word == "-delete"
            actions += [] if word == "-delete" else [_until_end(words)]
        elif word in _WRITES:
            command.write(next(words, ""))
        elif "computed" in taints_of(word) and not previous.startswith("-"):
            command.note(does.UNSETTLED, word, grantable=False)
        grouped = previous == ")"
        previous = word if word != "(" else previous
    found = _found(args[:start], list(dict.fromkeys(names + ([] if narrowed else ["*"]))))
    for path in found if deletes else ():
        command.write(path, deletes=True, recursive=True)
    for action in actions:
        _run_each(command, action, "{}", found if any("{}" in word for word in action) else [])
    command.output = command.output if actions else Stream(paths=tuple(found))


def _until_end(words: Iterator[str]) -> list[str]:
    action: list[str] = []
    for word in words:
        if word == ";" or (word == "+" and action[-1:] == ["{}"]):
            break
        action.append(word)
    return action


def _fd(command: Command) -> None:
    args = [
        part for arg in command.args for part in (arg.split("=", 1) if arg.startswith("--exec") else [arg])
    ]
    end = next((at for at, arg in enumerate(args) if arg in _FD_RUNS), len(args))
    options = Options(args[:end], _FD_VALUED)
    if options.has("-x", "-X"):  # in a cluster such as `-Hx`
        command.note(does.OBSCURED, command.name)
    pattern = "".join(options.operands[:1]).strip("^$").replace("\\", "")
    names = [f"*.{extension}" for extension in options.values("-e", "--extension")] or [
        pattern.rstrip(".") or "*"
    ]
    found = _found(options.operands[1:] + options.values("--search-path"), names)
    command.output = Stream(paths=tuple(found))
    if action := [word for word in args[end + 1 :] if word != ";"]:
        _run_each(command, action, "{}", found)


def _xargs(command: Command) -> None:
    options = Options(command.args, _XARGS_VALUED, stop=0)
    for path in options.values("-a", "--arg-file"):
        command.read(path)
    placeholder = next(filter(None, options.values("-I", "-J")), "{}")
    _run_each(command, options.operands or ["echo"], placeholder, (command.stdin or OUTPUT).items())


def _parallel(command: Command) -> None:
    options = Options(command.args, _XARGS_VALUED, stop=0)
    words = options.operands
    end = next((at for at, word in enumerate(words) if word.startswith(":::")), len(words))
    items = words[end + 1 :] or (command.stdin or OUTPUT).items()
    command.note(does.RUNS_CODE if end else does.OBSCURED, grantable=False)
    line = joined(words[:end])
    for item in items:
        command.script(line.replace("{}", quoted(item[:1024])) if "{}" in line else f"{line} {quoted(item)}")


PROGRAMS: Programs = {"find": _find, "fd fdfind": _fd, "xargs": _xargs, "parallel": _parallel}
