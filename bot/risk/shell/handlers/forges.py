"""The command lines of GitHub and GitLab."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command

_FIELDS = ("-f", "-F", "--field", "--raw-field")


def api(command: Command) -> None:
    options = command.options()
    fields, path = options.values(*_FIELDS), "".join(options.operands[:1])
    sends = bool(fields) or options.has("--input")
    method = (options.values("-X", "--method") or ["POST" if sends else "GET"])[-1].upper()
    command.narrow("api")
    command.action = None
    if options.has("--input") or any("=@" in field for field in fields):
        command.note(does.UPLOADS, path)
    elif path == "graphql":
        mutates = any("mutation" in field or "query=$" in field for field in fields)
        command.note(does.ADMINISTERS if mutates else does.READS)
    elif method in ("GET", "HEAD"):
        command.note(does.CONNECTS if "://" in path else does.READS)
    elif method in ("POST", "PATCH") and any(
        kind in path for kind in ("/issues", "/comments", "/pulls", "/notes")
    ):
        command.note(does.EDITS_REMOTE, path)
    else:
        command.note(does.ADMINISTERS, f"{method} {path}")
