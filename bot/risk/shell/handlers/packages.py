"""Package managers, of languages and of systems."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.handlers.builds import TASKS
from bot.risk.shell.handlers.interpreters import Interpreter
from bot.risk.shell.handlers.wrappers import RUNNER, Wrapper
from bot.risk.shell.options import Options
from bot.risk.shell.rules import Outcome, Programs, Rules, ungrantable

_SCRIPT = Interpreter("-e --eval -p --print")
_SOURCES = "--index-url -i --extra-index-url --index --default-index"


def _unlisted(command: Command) -> None:
    """yarn, pnpm and bun run a script or a tool that is named in place of a subcommand."""
    options = Options(command.args, ("--filter", "-F", "-C", "--dir", "--cwd"), stop=0)
    words = options.operands[2:] if options.operands[:1] == ["workspace"] else options.operands
    words = words[words[:1] == ["run"] :]
    if words:
        command.judge_as(words[0], words[1:])
        command.judge_as("npm", ["run", *words])
        command.judge_as("npm", words)
        if "." in words[0]:
            return _SCRIPT(command.given(words))
    return command.note(does.BUILDS if words else does.INSTALLS)


def _in_toolchain(command: Command) -> None:
    words = Options(command.args).flags.get("--") or command.args
    command.run(words, command.state.through(None, wrapped=True))


def _evaluate(command: Command) -> None:
    _SCRIPT(command.given(["-e", *command.args]))


def _node(otherwise: Outcome) -> Rules:
    return Rules(
        (does.READS, "$ -v|--version"),
        (RUNNER, "exec|x|dlx"),
        (does.REVEALS, "token, config get ~*auth*|*oken*|*assword*"),
        (does.SETS_SECRET, "login|adduser|logout, config set ~*auth*|*oken*|*assword*, npm login"),
        (
            does.READS,
            "ls|list|ll|la|view|info|show|v|outdated|why|explain|search|root|prefix|bin|whoami|ping|fund"
            "|help|query|licenses|doctor, audit !~fix !--fix, config|pkg get|list|ls,"
            " version|run|run-script $ !--major|--minor|--patch|--new-version,pm|dist-tag|owner|cache"
            "|workspaces ls|list|dir|info, store path|status",
        ),
        (does.BUILDS, "publish --dry-run"),
        (does.PUBLISHES, "publish|unpublish|deprecate|dist-tag|owner|access|team|org, npm publish"),
        (does.BUILDS, "run|run-script test:*|lint:*|check:*"),
        *((effect, f"run|run-script {names}") for effect, names in TASKS),
        (does.SYSTEM, "--prefix=/usr*"),
        (ungrantable(does.INSTALLS), "install|i|add|uninstall|update -g|--global"),
        (
            does.INSTALLS,
            "install|i|ci|add|update|up|upgrade|uninstall|remove|rm|rebuild|dedupe|prune|link|audit",
        ),
        (
            ungrantable(does.INSTALLS),
            "init|create *, explore, global, config",
        ),
        otherwise=otherwise,
        valued="-w --workspace --filter -F --loglevel --tag",
        changes_executed_code="--prefix -C --dir --cwd --node-options --registry --userconfig --script-shell",
        helps=True,
    )


def _system(reads: str, valued: str = "") -> Rules:
    return Rules((does.READS, reads), otherwise=does.SYSTEM, valued=valued, helps=True)


_PIP_READS = "list|show|freeze|check|search|help|inspect|debug|index|tree"

PROGRAMS: Programs = {
    "npm": _node(does.BUILDS),
    "yarn pnpm bun lerna": _node(_unlisted),
    "deno": Rules(
        (does.RUNS_FOREIGN, "run|install ~http*://*"),
        (_evaluate, "eval"),
        (_SCRIPT, "run"),
        (does.PUBLISHES, "publish|deploy, task deploy*"),
        (does.READS, "info|doc"),
        otherwise=does.BUILDS,
    ),
    "pip": Rules(
        (does.READS, f"{_PIP_READS}, config list|get|debug, cache dir|info|list, $ -V"),
        (does.SYSTEM, "--break-system-packages"),
        otherwise=does.INSTALLS,
        valued="-r -c -e",
        writes="-t --target --log --root",
        changes_executed_code=f"{_SOURCES} --python",
        helps=True,
    ),
    "uv poetry pdm pipenv hatch rye pixi pipx flit": Rules(
        (RUNNER, "run, tool run"),
        (does.PUBLISHES, "publish|upload"),
        (does.SETS_SECRET, "config ~*token*|http-basic*, auth"),
        (
            does.READS,
            f"pip {_PIP_READS}, show|list|tree|graph|check|help|search|about|info, version $ !--bump, $ -V,"
            "python|tool|env|cache|self list|find|dir|info|show|version, config --list",
        ),
        otherwise=does.INSTALLS,
        valued="--directory --project -C",
        changes_executed_code=_SOURCES,
        helps=True,
    ),
    "conda mamba micromamba": Rules(
        (RUNNER, "run"),
        (does.READS, "list|info|search, env list|export !-f|--file, config --show"),
        (does.DELETES, "env remove, remove --all"),
        otherwise=does.INSTALLS,
    ),
    "cargo cross": Rules(
        (does.BUILDS, "publish --dry-run"),
        (does.PUBLISHES, "publish|yank|owner|release, +* publish|yank"),
        (does.SETS_SECRET, "login|logout"),
        (
            does.READS,
            "tree|metadata|search|version|help|pkgid|locate-project|info|verify-project, $ -V|--list",
        ),
        (does.INSTALLS, "add|remove|install|update|fetch"),
        otherwise=does.BUILDS,
        valued="-p --package --manifest-path",
        changes_executed_code="--config --git",
        helps=True,
    ),
    "go": Rules(
        (does.CONFIGURES, "env -w|-u"),
        (does.READS, "version|env|list|doc|help, mod graph|why|verify"),
        (does.RUNS_FOREIGN, "run ~*.*/*@*"),
        (does.INSTALLS, "get|install|mod"),
        otherwise=does.BUILDS,
        writes="-o",
        runs="-exec -toolexec -vettool",
        clusters=False,
    ),
    "gem bundle bundler pod composer cpan cpanm luarocks opam nimble shards vcpkg conan nuget pub"
    " carthage": Rules(
        (RUNNER, "exec"),
        (does.PUBLISHES, "push|yank|owner|publish|upload|delete, trunk push|delete"),
        (
            does.READS,
            "list|show|info|outdated|search|which|env|environment|why|licenses|validate|check, $ -v",
        ),
        otherwise=does.INSTALLS,
        helps=True,
    ),
    "rustup nvm fnm volta pyenv rbenv nodenv asdf mise sdk rvm ghcup tfenv": Rules(
        (Wrapper(skip=1, named=True), "run"),
        (
            _in_toolchain,
            "exec|x",
        ),
        (does.READS, "list|ls|ls-remote|show|current|versions|version|which|where|doctor, * list"),
        otherwise=does.INSTALLS,
    ),
    "direnv": Rules(
        (Wrapper(skip=1, named=True), "exec"), (does.READS, "status"), otherwise=does.CHANGES_EXECUTED_CODE
    ),
    "nix nix-shell nix-build devbox": Rules(
        (does.READS, "search, flake show|metadata"), otherwise=does.INSTALLS, runs="--run --command -c"
    ),
    "brew port": Rules(
        (
            does.READS,
            "list|ls|info|search|outdated|deps|uses|leaves|config|doctor|desc|installed, services list|info,"
            "services|tap $, $ --prefix|--cellar|--repository|-v, --prefix !~install|uninstall|services",
        ),
        (does.SERVICES, "services"),
        (does.SYSTEM, "uninstall|remove|rm|untap"),
        otherwise=does.INSTALLS,
    ),
    "apt apt-get aptitude apt-mark": _system(
        "list|show|search|policy|depends|rdepends|changelog|showhold !-o|-c"
    ),
    "apt-cache dpkg-query apt-file repoquery": does.READS,
    "dpkg": _system(
        "-l|-L|-s|-S|-p|-c|-I|--list|--listfiles|--status|--search|--get-selections|--print-architecture"
        " !-i|-r|-P"
    ),
    "yum dnf microdnf zypper apk snap flatpak pkg winget choco scoop mas": _system(
        "list|info|search|provides|repolist|repoquery|check-update|policy|show|find|version|outdated"
        "|services, history $"
    ),
    "rpm": _system("-q|--query|-V !--pipe|--eval|-E"),
    "pacman yay paru": _system("-Q, -S -s|-i !-y|-u|-c"),
    "pkg_add pkg_delete emerge nix-env nixos-rebuild nix-collect-garbage add-apt-repository apt-key"
    " dpkg-reconfigure do-release-upgrade unattended-upgrade installer msiexec": does.SYSTEM,
}
