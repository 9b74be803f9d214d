"""What each program does. One module a family; a program in none of them is unknown, and medium."""

import re
from functools import partial

from bot.risk.shell.command import Handler
from bot.risk.shell.handlers import (
    agents,
    archives,
    builds,
    builtins,
    clouds,
    clusters,
    containers,
    credentials,
    databases,
    files,
    filters,
    finders,
    forges,
    git,
    hosting,
    interpreters,
    messaging,
    network,
    packages,
    readers,
    searchers,
    services,
    system,
    web,
    windows,
    wrappers,
)
from bot.risk.shell.rules import apply

SHELL_STATE = builtins.SHELL_STATE
FAMILIES = (
    *(agents, archives, builds, builtins, wrappers, clouds, clusters, containers, credentials, databases),
    *(files, filters, finders, forges, git, hosting, interpreters, network, messaging, packages, readers),
    *(searchers, services, system, web, windows),
)
_HANDLERS: dict[str, Handler] = {
    name: partial(apply, outcome)
    for family in FAMILIES
    for names, outcome in family.PROGRAMS.items()
    for name in names.split()
}
# python3.12, gcc-14, mkfs.ext4, git.exe, and Homebrew's gsed and grm
_VARIANT = re.compile(
    r"(?:\.(?:exe|cmd|bat)|-?\d[\d.]{0,8}|(?<=^mkfs)\..*|(?<=^fsck)\..*)$|^g(?=sed|rm|find|tar)"
)


def handler_of(name: str) -> Handler | None:
    """macOS and Windows find a program whatever its case."""
    if judge := _HANDLERS.get(name):
        return judge
    name = name[:100].lower()
    return _HANDLERS.get(name) or _HANDLERS.get(_VARIANT.sub("", name)) or windows.cmdlet(name)
