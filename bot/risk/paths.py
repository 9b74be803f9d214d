"""Judges a path by its name alone: the agent's files may be on another machine, so none is opened."""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from bot.i18n import N_
from bot.risk import budget, filenames
from bot.risk.model import CHANGES_HOOKS, TOUCHES_NODGATE, Category, Part, Reason, Risk, Scope

_HOME_VARIABLE = re.compile(r"(?:\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=[/\\]|$)", re.I)
_WINDOWS = re.compile(r"[A-Za-z]:[/\\]|\\\\|(?:~|\.\.?|%\w+%|\$env:\w+)\\")
_HOME = re.compile(r"~[^/]*|/root|/var/root|(?:/[a-z]:)?/(?:var/home|home|users)/[^/]+", re.I)
_PROCESS_ROOT = re.compile(r"^(?:/proc/[^/]+/root)+(?=/)")
_SHARED = re.compile(
    r"(?:/[a-z]:)?(?:/(?:home|users|var|opt|srv|mnt|media|volumes|private|tmp|var/tmp|private/tmp))?/?", re.I
)
_TEMPORARY = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "/dev/shm/")
FRESH_TEMPORARY = "/tmp/tmp.XXXXXX"  # stands for what `mktemp` has just made
_READ: frozenset[Category] = frozenset({"read"})
_SECRET_READ: frozenset[Category] = frozenset({"read", "secret_read"})
_WRITE: frozenset[Category] = frozenset({"fs_write"})
_SECRET_WRITE: frozenset[Category] = frozenset({"fs_write", "secret_write"})


@dataclass(frozen=True, slots=True)
class WorkingDir:
    """Where a call runs. Both folders are normalised."""

    cwd: str | None
    project: str | None


_NOWHERE = WorkingDir(None, None)


@lru_cache(maxsize=256)  # an agent's calls all come from the same few folders
def working_dir_of(cwd: str | None, workspace: str | None) -> WorkingDir:
    """The project is the workspace, else the cwd unless that is `/`, a home or a system folder."""
    project = normalise(workspace, _NOWHERE) if workspace else None
    here = normalise(cwd, WorkingDir(project, project)) if cwd else project
    if project is None and here and here[0] in "/~" and _is_work_folder(here):
        project = here
    return WorkingDir(None if here == "." else here, project)


def normalise(path: str, workdir: WorkingDir) -> str:
    """Absolute where possible. A leading `~` or `$VARIABLE` stays, and `C:\\x` becomes `/C:/x`."""
    if _WINDOWS.match(path) or (workdir.cwd and workdir.cwd[2:3] == ":"):
        path = ("/" if path[1:2] == ":" else "") + path.replace("\\", "/")
    if home := _HOME_VARIABLE.match(path):
        path = "~" + path[home.end() :]
    if workdir.cwd and not path.startswith(("/", "~", "$")):
        path = f"{workdir.cwd}/{path}"
    if path.startswith(("~", "$")):
        anchor, _, rest = path.partition("/")
        rest = posixpath.normpath(rest.lstrip("/"))
        if rest.partition("/")[0] == ".." and anchor[0] == "~":
            return posixpath.normpath(f"/home/{anchor}/{rest}")
        return anchor if rest == "." else f"{anchor}/{rest}"
    path = posixpath.normpath(path)
    if path.startswith("//"):
        path = path[1:]
    return _PROCESS_ROOT.sub("", path) if path.startswith("/proc/") else path


def is_broad(path: str) -> bool:
    """Whether a normalised path is `/`, a home, or a folder that everyone shares."""
    return bool(_SHARED.fullmatch(path) or _HOME.fullmatch(path))


def is_inside(path: str, workdir: WorkingDir) -> bool:
    """Whether a normalised path is in the project. With no context, a path that does not climb out is."""
    project = workdir.project
    if project is None:
        return path[0] not in "/~$" and path.partition("/")[0] != ".."
    if path.startswith("~/") and (home := _HOME.match(project)):
        path = home.group() + path[1:]
    return path == project or path.startswith(project.rstrip("/") + "/")


def reading(path: str, workdir: WorkingDir) -> Part:
    full = _counted(normalise(path, workdir))
    if filenames.is_nodgate(full):
        return Part(Risk.HIGH, _SECRET_READ, (Reason(TOUCHES_NODGATE, path),), changes=False)
    if filenames.is_secret(full):
        return Part(Risk.HIGH, _SECRET_READ, (Reason(N_("reads a secret"), path),), changes=False)
    return Part(Risk.LOW, _READ, (Reason(N_("only reads")),), changes=False)


def writing(path: str, workdir: WorkingDir, *, deletes: bool = False, recursive: bool = False) -> Part:
    """`recursive` means that everything under the path is affected too."""
    full = _counted(normalise(path, workdir))
    inside = is_inside(full, workdir)
    where: Literal["inside", "outside"] = "inside" if inside else "outside"
    if filenames.is_secret(full):
        return Part(Risk.HIGH, _SECRET_WRITE, (Reason(N_("changes a secret"), path),), writes=where)
    danger = _protected(filenames.unglobbed(full), workdir, inside, whole=deletes or recursive)
    if not danger and deletes:
        danger = _loss(full, workdir, inside, recursive)
    if not danger and recursive and not inside and is_broad(full.removesuffix("/*")):
        danger = N_("changes system files")
    if danger:
        return Part(Risk.HIGH, _WRITE, (Reason(danger, path),), writes=where)
    if deletes:
        phrase = N_("deletes files")
    else:
        phrase = N_("changes files in the project") if inside else N_("writes outside the project")
    folder = workdir.project if inside else posixpath.dirname(full)
    grantable = folder and folder[0] in "/~" and "$" not in full and _can_be_granted(folder)
    scope = Scope("folder", folder) if folder and grantable else None
    return Part(Risk.MEDIUM, _WRITE, (Reason(phrase, path),), writes=where, scope=scope, routine=inside)


def _counted(full: str) -> str:
    budget.spend(budget.PATH + len(full) // 2)
    return full


def _is_work_folder(folder: str) -> bool:
    return not is_broad(folder) and not filenames.is_system(folder)


def _can_be_granted(folder: str) -> bool:
    return folder == "/tmp" or (_is_work_folder(folder) and not filenames.has_glob(folder))


def _protected(full: str, workdir: WorkingDir, inside: bool, *, whole: bool) -> str | None:
    if filenames.is_nodgate(full):
        return TOUCHES_NODGATE
    if filenames.is_hook_setting(full, whole=whole):
        return CHANGES_HOOKS
    if filenames.runs_later(full):
        return N_("changes a file that runs by itself later")
    if filenames.is_git_data(full):
        return N_("changes git's own files")
    # Only an operator's `workspace` can put a project there.
    hosted = inside and (workdir.project or "").startswith(("/var/lib/", "/usr/share/"))
    if filenames.is_system(full) and not hosted:
        return N_("changes system files")
    return None


def _loss(full: str, workdir: WorkingDir, inside: bool, recursive: bool) -> str | None:
    """Why this deletion may not be recoverable, if so."""
    if "$" in full:
        return N_("deletes a path that is not known in advance")
    if f"{full}/".startswith(f"{FRESH_TEMPORARY}/"):
        return None
    if not inside:
        scratch = full.startswith(_TEMPORARY) and not recursive and not full.endswith("/*")
        return None if scratch else N_("deletes outside the project")
    project = workdir.project or ""
    if full[0] == "~" and (home := _HOME.match(project)):
        project = "~" + project[home.end() :]
    within = full[len(project) :].lstrip("/")
    if filenames.is_disposable(within):
        return None
    if recursive or within in ("", ".", "*", "*.*", ".*"):
        return N_("deletes a folder and all that is in it")
    return N_("deletes data") if filenames.is_data(within) else None
