"""One program with its arguments, and the ways in which a judge says what it does."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from bot.risk import paths
from bot.risk.model import Part, Reason, Risk, Scope
from bot.risk.shell import effects as does
from bot.risk.shell.effects import Effect
from bot.risk.shell.expansion.state import MAX_GRANT_LENGTH, State
from bot.risk.shell.expansion.values import OUTPUT, Stream, Unknown, taints_of
from bot.risk.shell.expansion.variables import ListedFile

_NOT_A_FILE = re.compile(r"-|/dev/(?:null|zero|std(?:in|out|err)|tty|fd/[012])|\$null|NUL")
_SOCKET = ("/dev/tcp/", "/dev/udp/")
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")


class Walker(Protocol):
    def script(self, text: str, state: State, stdin: Stream | None) -> Stream: ...

    def program(self, argv: Sequence[str], command: "Command") -> None: ...

    def spend(self, work: int) -> None: ...

    def keep(self, command: "Command", shown: str) -> None: ...

    def trial(self, text: str, state: State) -> list[Part]: ...


@dataclass(slots=True)
class Command:
    walker: Walker
    state: State
    findings: list[Part]  # shared by a command and the commands that it wraps
    stdin: Stream | None  # None when nothing is piped or redirected in
    shown: str = ""  # all the words, wrappers included
    name: str = ""
    args: Sequence[str] = ()
    grant: str | None = None  # what a grant for this program would name
    output: Stream | None = None
    programs: list[str] = field(default_factory=list)  # its own and those that it wraps; shared too

    def given(self, args: Sequence[str], name: str = "") -> "Command":
        shared = (self.walker, self.state, self.findings, self.stdin, self.shown)
        return Command(*shared, name or self.name, args, self.grant, None, self.programs)

    def scope(self) -> Scope | None:
        via = self.state.via
        if self.grant is None or via is None:
            return None
        workdir = self.state.workdir
        if workdir is not self.state.start and workdir.cwd and not paths.is_inside(workdir.cwd, workdir):
            if "$" in workdir.cwd:
                return None
            via = f"cd {quoted(workdir.cwd)} && {via}".rstrip()  # a grant for this project stops at its edge
        return Scope("program", f"{via} {self.grant}" if via else self.grant)

    def note(self, effect: Effect, subject: str = "", *, grantable: bool = True) -> None:
        scope = self.scope() if grantable and effect.risk < Risk.HIGH else None
        reasons = (Reason(effect.phrase, subject),)
        routine = effect.routine and scope is not None and self.state.is_plain()
        self.findings.append(
            Part(effect.risk, effect.categories, reasons, effect.changes, scope=scope, routine=routine)
        )

    def add(self, part: Part) -> None:
        """A finding from another judge, such as that of SQL."""
        self.findings.append(
            replace(part, scope=self.scope() if part.risk < Risk.HIGH else None, routine=False)
        )

    def narrow(self, *words: str) -> None:
        """Makes a grant name these words too: a script, a host, a subcommand."""
        settled = self.grant is not None and not any(isinstance(word, Unknown) for word in words)
        grant = " ".join([self.grant or "", *map(quoted, words)])
        self.grant = grant if settled and len(grant) <= MAX_GRANT_LENGTH else None

    def read(self, path: str) -> None:
        self.walker.spend(len(path))
        if isinstance(path, ListedFile):
            return
        if path.startswith(_SOCKET):
            self.note(does.EXPOSES, path)
        elif "foreign" in taints_of(path):
            self.note(does.OBSCURED, path)
        elif (part := self._worst(lambda workdir: paths.reading(path, workdir))).risk:
            self.findings.append(part)

    def write(self, path: str, *, deletes: bool = False, recursive: bool = False) -> None:
        self.walker.spend(len(path))
        if isinstance(path, ListedFile) or (_NOT_A_FILE.fullmatch(path) and not deletes):
            return None
        if path.startswith(_SOCKET):
            return self.note(does.UPLOADS, path)
        if "foreign" in taints_of(path):
            return self.note(does.OBSCURED, path)
        part = self._worst(lambda workdir: paths.writing(path, workdir, deletes=deletes, recursive=recursive))
        if self.state.remote:
            return self.add(part)
        return self.findings.append(part)

    def save(self, path: str, content: Stream | None) -> None:
        """A write whose content matters if the file is run later in the same command."""
        self.write(path)
        if content and (content.taints or content.text is not None):
            self.state.files[paths.normalise(path, self.state.workdir)] = content

    def content(self, path: str) -> Stream | None:
        if isinstance(path, ListedFile):
            return path.content
        if path in STANDARD_INPUT:
            return self.stdin
        content = (
            self.state.files.get(paths.normalise(path, self.state.workdir)) if self.state.files else None
        )
        self.walker.spend(len(content.text or "") if content else 0)
        return content

    def located(self, path: str) -> str:
        """A script's name in a grant: relative to the project, which the grant is bound to."""
        if isinstance(path, Unknown) and (path.taints or "$" in path):
            return path
        workdir = self.state.workdir
        full = paths.normalise(path, workdir)
        if any(paths.normalise(path, other) != full for other in self.state.folders[1:]):
            return Unknown(path)  # an earlier `cd` may have failed
        if workdir.project and full.startswith(workdir.project + "/"):
            return posixpath.relpath(full, workdir.project) if full[0] == "/" else full
        return Unknown(full) if full[0] == "$" else full

    def run(self, argv: Sequence[str], state: State | None = None) -> None:
        """This command runs another, given as words."""
        inner = self.given(())
        inner.state = state or self.state
        self.walker.program(argv, inner)
        self.output = inner.output

    def judge_as(self, name: str, args: Sequence[str]) -> None:
        """Adds the dangers that another program would have with these arguments."""
        before, output = len(self.findings), self.output
        self.run([name, *args])
        self.findings[before:] = [part for part in self.findings[before:] if part.risk is Risk.HIGH]
        self.output = output

    def script(self, text: str, state: State | None = None) -> None:
        """This command runs shell code, whose commands become parts of their own."""
        if "foreign" in taints_of(text):
            self.note(does.RUNS_FOREIGN)
        elif isinstance(text, Unknown):  # whatever is put in it is parsed as code
            self.note(does.UNSETTLED, grantable=False)
        self.output = self.walker.script(text, state or self.state.fork(), self.stdin) or OUTPUT

    def _worst(self, judge: Callable[[paths.WorkingDir], Part]) -> Part:
        return max(map(judge, self.state.workdirs()), key=lambda part: part.risk)


Handler = Callable[[Command], None]

_SPECIAL = re.compile(r"""[\s'";&|<>]""")


def quoted(word: str) -> str:
    """The word as people would write it: in quotes only if it would otherwise read as several."""
    if word and not _SPECIAL.search(word):
        return word
    return "'" + word.replace("'", "'\\''") + "'"
