"""Programs that run another program."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, quoted
from bot.risk.shell.effects import Effect
from bot.risk.shell.environment import with_variables
from bot.risk.shell.expansion.values import Unknown, joined, part_of
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules

_ASSIGNMENT = re.compile(r"[^=/\s]+=")
_VERSION = re.compile(r"(?<=.)@(?:latest|next|\^?\d[\w.]*)$|==\d[\w.]*$")
_QUIET = flags("-y --yes -q --quiet -s --silent --no-install --frozen --locked --no-sync --offline --")


def run_with_variables(command: Command, words: Sequence[str]) -> None:
    count = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    pairs = [(word, *word.split("=", 1)) for word in words[:count]]
    with_variables(
        command, [(name, part_of(word, value)) for word, name, value in pairs], list(words[count:])
    )


@dataclass(frozen=True)
class Wrapper:
    """Runs the words after its own flags and its first `skip` operands.

    `named`: it picks or installs what runs, so a grant names it too. `line`: the words are shell code.
    `code`, `writes` and `enters` list flags whose value is shell code, a file written, and the folder.
    """

    valued: str = ""
    skip: int = 0
    effect: Effect | None = None
    named: bool = False
    line: bool = False
    code: str = ""
    writes: str = ""
    enters: str = ""

    def __call__(self, command: Command) -> None:
        args = command.args
        valued = flags(f"{self.valued} {self.code} {self.writes} {self.enters}")
        options = Options(args, valued, stop=self.skip)
        words = options.operands[self.skip :]
        if words[:1] == ["--"]:
            del words[0]
        if self.effect:
            command.note(self.effect, command.name)
        for path in options.values(*self.writes.split()):
            command.write(path)
        inner = command.given(())
        inner.state = command.state.fork()
        if self.named:
            own = [word for word in args[: len(args) - len(words)] if word not in _QUIET]
            settled = command.grant is not None and not any(isinstance(word, Unknown) for word in own)
            wrapper = " ".join([command.grant or "", *command.name.split()[1:], *map(quoted, own)])
            inner.state = command.state.through(wrapper if settled else None, wrapped=True)
            words[:1] = [part_of(word, _VERSION.sub("", word)) for word in words[:1]]
        for folder in options.values(*self.enters.split()):
            inner.state.enter(folder)
        codes = options.values(*self.code.split()) + ([joined(words)] if self.line and words else [])
        for code in codes:
            inner.script(code)
        if words and not self.line:
            run_with_variables(inner, words)
        elif not codes and not self.effect:
            command.note(does.WORKS, grantable=False)
        command.output = inner.output


def _env(command: Command) -> None:
    options = Options(command.args, flags("-u --unset -C --chdir -S --split-string -P -a --argv0"), stop=0)
    words = [word for word in options.operands if word != "-"]
    for line in options.values("-S", "--split-string"):
        if re.search(r"[\\$]", line) or len(line) > 4096:  # it has escapes and variables of its own
            return command.note(does.OBSCURED, line)
        return command.run(["env", *shlex.split(line), *words])
    if all(map(_ASSIGNMENT.match, words)):
        return command.note(does.REVEALS, command.name)
    command.state = command.state.through(None if options.has("-P") else "", wrapped=options.has("-P"))
    for folder in options.values("-C", "--chdir"):
        command.state.enter(folder)
    return run_with_variables(command, words)


def _command(command: Command) -> None:
    options = Options(command.args, flags("-a"), stop=0)
    if not options.exactly("-v", "-V"):
        command.run(options.operands)


def _concurrently(command: Command) -> None:
    command.note(does.WORKS)
    for line in Options(
        command.args, flags("-n --names -c --prefix-colors -p --prefix -s --success")
    ).operands:
        command.script(line)


def _tmux(command: Command) -> None:
    """Its operands are shell code, or keys to type."""
    command.note(does.RUNS_CODE, grantable=False)
    operands = Options(command.args, flags("-t -s -n -c -x -y -e -F"), stop=0).operands
    command.script(joined([word for word in operands if word not in ("Enter", "C-m", "C-c", ";")]))


def _screen(command: Command) -> None:
    options = Options(command.args, flags("-S -p -c -t"), stop=0)
    command.note(does.RUNS_CODE, grantable=False)
    if options.operands[:1] == ["stuff"]:
        command.script(joined(options.operands[1:]))
    else:
        command.run(options.operands)


RUNNER = Wrapper(
    "-p --package --with --with-requirements --with-editable --from --spec --python --extra --group"
    " --env-file --project --index --index-url -n --name --prefix --filter -w --workspace --only-group"
    " --no-group --registry",
    named=True,
    code="-c --call",
    enters="--directory --cwd",
)

PROGRAMS: Programs = {
    "env": _env,
    "command builtin exec": _command,
    "timeout gtimeout": Wrapper("-s --signal -k --kill-after", skip=1),
    "time": Wrapper("-f --format", writes="-o --output"),
    "nice ionice stdbuf setsid nohup unbuffer chronic caffeinate busybox toybox noglob nocorrect"
    " winpty": Wrapper("-n --adjustment -c --class -i -o -e"),
    "taskset chrt setarch faketime": Wrapper(skip=1),
    "flock": Wrapper("-w --timeout -E", skip=1, code="-c --command", effect=does.WORKS),
    "watch": Wrapper("-n --interval", line=True),
    "script": Wrapper(skip=1, code="-c --command", effect=does.WORKS),
    "strace ltrace dtruss valgrind xvfb-run torsocks proxychains proxychains4 firejail sandbox-exec catchsegv"
    " ccache sccache rlwrap retry": Wrapper("-e -p -s -u -f -E", writes="-o", named=True),
    "cross-env dotenv env-cmd with-contenv": Wrapper("-e -f -v -c", named=True),
    "entr watchexec": Wrapper("-e --exts -w --watch -i --ignore", line=True, effect=does.WORKS),
    "hyperfine concurrently": _concurrently,
    "sshpass": Wrapper("-p -f -d -P"),
    "npx pnpx bunx uvx corepack xcrun": RUNNER,
    "sudo doas pkexec run0 gosu su-exec runas sudoedit dzdo pfexec gsudo setpriv": Wrapper(
        "-u --user -g --group -h --host -p --prompt -C -D -R -T -U", effect=does.ELEVATES
    ),
    "su runuser sg newgrp": Wrapper(skip=1, code="-c --command", effect=does.ELEVATES),
    "chroot": Wrapper(skip=1, effect=does.ELEVATES),
    "nsenter unshare systemd-nspawn capsh": Wrapper("-t --target -D", effect=does.ELEVATES),
    "tmux": Rules(
        (does.READS, "ls|list-*|has-session|has|capture-pane|show-options $ !-F"),
        (does.REVEALS, "show-environment|showenv"),
        (does.KILLS, "kill-server"),
        (_tmux, "new|new-session|new-window|neww|split-window|splitw|send|send-keys|run|run-shell|respawn-*"),
        valued="-t -L -S",
    ),
    "screen": Rules((does.READS, "$ -ls|-list !-X"), otherwise=_screen, clusters=False),
}
