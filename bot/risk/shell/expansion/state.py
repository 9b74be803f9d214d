"""What earlier commands have changed for later ones: the folder, variables and files."""

from dataclasses import dataclass, field, replace

from bot.risk.budget import spend
from bot.risk.paths import WorkingDir, is_inside, normalise
from bot.risk.shell.expansion.values import Stream, Unknown
from bot.risk.shell.expansion.variables import Variables

MAX_GRANT_LENGTH = 300
_MAX_FOLDERS = 6
_ELSEWHERE = WorkingDir("~", None)


@dataclass(slots=True)
class State:
    start: WorkingDir
    # A `cd` can fail, so paths are judged from each folder that the shell has been in.
    folders: tuple[WorkingDir, ...]  # where it may be now, the likeliest first
    left: tuple[WorkingDir, ...] = ()  # where it is if a `cd` of this `&&` chain failed
    variables: Variables = field(default_factory=dict)
    files: dict[str, Stream] = field(default_factory=dict)
    certain: bool = True  # whether the present command runs whatever happened before it
    via: str | None = ""  # the wrappers that a grant must name; None when no grant can cover this
    prefix: str = ""  # the wrapper's words, for commands that run elsewhere
    remote: bool = False
    wrapped: bool = False  # under a wrapper that may install or start things, so that nothing is a mere read
    routine: bool = True  # no wrapper or variable has taken the command out of everyday work
    traced: bool = False  # after `set -x`, the shell prints the words of each command

    @classmethod
    def at(cls, workdir: WorkingDir) -> "State":
        return cls(
            workdir, (workdir,), variables={"IFS": (" ",), "HOME": (Unknown("~"),), "PWD": (Unknown("."),)}
        )

    @property
    def workdir(self) -> WorkingDir:
        return self.folders[0]

    def is_plain(self) -> bool:
        """Whether a command surely runs in the project, and with nothing that swaps its code."""
        return self.routine and all(not here.cwd or is_inside(here.cwd, here) for here in self.folders)

    def fork(self) -> "State":
        spend(5 + len(self.variables) // 50)
        return replace(self, variables=dict(self.variables))

    def through(self, wrapper: str | None, *, wrapped: bool = False, routine: bool = False) -> "State":
        via = None if wrapper is None or self.via is None else f"{self.via} {wrapper}".strip()
        via = None if via and len(via) > MAX_GRANT_LENGTH else via
        return replace(
            self.fork(), via=via, wrapped=self.wrapped or wrapped, routine=self.routine and routine
        )

    def elsewhere(self, wrapper: str | None, prefix: str) -> "State":
        via = self.through(wrapper).via
        return replace(
            State.at(_ELSEWHERE),
            via=via,
            prefix=f"{self.prefix}{prefix} ",
            remote=True,
            wrapped=True,
            routine=False,
        )

    def enter(self, folder: str) -> None:
        spend(len(self.folders) * (5 + len(folder) // 64))
        self.left = self._few((*self.folders, *self.left))
        entered = (normalise(folder, workdir) for workdir in self.folders)
        # A path that only grows would make time quadratic.
        self.folders = self._few(tuple(self.start.at(f if len(f) < 1024 else "$PWD") for f in entered))

    def go_back(self) -> None:
        self.folders = self._few(self.left + self.folders)

    def end_chain(self) -> None:
        if self.left:
            self.folders, self.left = self._few(self.folders + self.left), ()

    def _few(self, workdirs: tuple[WorkingDir, ...]) -> tuple[WorkingDir, ...]:
        workdirs = tuple(dict.fromkeys(workdirs))
        if len(workdirs) <= _MAX_FOLDERS:
            return workdirs
        return (*workdirs[: _MAX_FOLDERS - 1], self.start.at("$PWD"))
