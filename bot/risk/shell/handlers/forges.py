"""The command lines of GitHub and GitLab."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules

_FIELDS = ("-f", "-F", "--field", "--raw-field")
_API_VALUED = flags("-X --method -H --header -q --jq -t --template --input --hostname --cache -p").union(
    _FIELDS
)
_NOUNS = (
    "pr|mr|issue|repo|run|workflow|release|gist|label|auth|config|alias|secret|variable|cache|project|org"
    "|ci|ruleset|extension|codespace|attestation|*-key"
)


def _api(command: Command) -> None:
    options = Options(command.args, _API_VALUED)
    fields, path = options.values(*_FIELDS), "".join(options.operands[:1])
    sends = bool(fields) or options.has("--input")
    method = (options.values("-X", "--method") or ["POST" if sends else "GET"])[-1].upper()
    command.narrow("api")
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


PROGRAMS: Programs = {
    "gh glab hub tea": Rules(
        (_api, "api"),
        (does.REVEALS, "auth token|git-credential, auth status -t|--show-token, config get ~*token"),
        (
            does.READS,
            f"status|search|version|help|completion, {_NOUNS} list|ls|view|status|diff|checks|watch|get"
            "|check|verify|trace|*-list, repo deploy-key|autolink list, browse -n|--no-browser",
        ),
        (does.SETS_SECRET, "secret|ssh-key|gpg-key|auth|deploy-key|token, repo deploy-key"),
        (does.PUBLISHES, "release create|upload|edit, gist|snippet create|edit, repo create --public|--push"),
        (does.DEPLOYS, "workflow run, ci run"),
        (
            does.ADMINISTERS,
            "* delete|delete-*|*-delete|archive|transfer|rename|merge|disable, repo edit, variable set,"
            "repo sync --force, pr close -d|--delete-branch, pr review -a|--approve, mr approve",
        ),
        (does.RUNS_FOREIGN, "extension install|upgrade"),
        (does.INJECTS, "alias set|import"),
        (does.EDITS_REPOSITORY, "pr|mr checkout, repo clone, run|release download"),
        otherwise=does.EDITS_REMOTE,
        valued="-R --repo --title -b --body --json -q --jq",
        reads="-F --body-file",
        helps=True,
    ),
}
