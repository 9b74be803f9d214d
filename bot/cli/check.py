import json
import os
import re
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from bot.config.errors import ConfigError, quoted, suggestion
from bot.config.model import Agent, Config
from bot.config.settings import Settings
from bot.risk.model import Call, Reason

if TYPE_CHECKING:
    from bot.risk.masking import Masker

Json = dict[str, Any]

_COLOURS = {"low": "green", "medium": "yellow", "high": "red"}
_KEYS = ("tool", "arguments", "server", "context")  # a line may carry others, such as a label
_EXAMPLE = '{"tool": "Bash", "arguments": {"command": "ls"}}'


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("command", nargs=-1)
@click.option("--jsonl", type=click.File("rb"), metavar="FILE", help="Check a call on each line; - is stdin.")
@click.option(
    "--tool", metavar="NAME", help="Check a call of this tool. COMMAND is then its arguments, as JSON."
)
@click.option("--agent", metavar="A", help="Use this agent's settings.  [default: default]")
@click.option("--cwd", metavar="DIR", help="Where the calls would run.  [default for COMMAND: here]")
@click.option("--json", "as_json", is_flag=True, help="Print COMMAND's result as JSON.")
@click.pass_obj
def check(
    env_file: Path | None,
    command: tuple[str, ...],
    jsonl: BinaryIO | None,
    tool: str | None,
    agent: str | None,
    cwd: str | None,
    as_json: bool,
) -> None:
    """Explain the risk and verdict of a call. Nothing is run or stored, and grants and modes are left out.

    With --jsonl, each line is {"tool", "arguments", "server"?, "context"?} and each answer is
    {"risk", "categories", "reasons", "verdict", "why"}. A bad line is denied, and the exit code is 1.

    \b
    Example:
      nodgate check "git push --force"
      nodgate check --tool mcp__stripe__refund '{"amount": 20}'
      nodgate check --jsonl calls.jsonl --agent deployer
    """
    if bool(command or tool) == bool(jsonl):
        raise click.UsageError("Give either a COMMAND, --tool NAME or --jsonl FILE.")
    # Unknown options are let through for `check rm -rf x`, which must not hide a misspelt one of ours.
    if command and (command[0].startswith("-") or (" " in command[0] and command[1:] and not tool)):
        raise click.UsageError("An option is misspelt, or only a part of COMMAND is in quotes.")
    try:
        chosen, masker = _agent_and_masker(env_file, agent)
    except ConfigError as error:
        raise click.ClickException(str(error)) from None
    cwd = os.path.abspath(os.path.expanduser(cwd or ".")) if cwd or not jsonl else None
    if jsonl:
        sys.exit(0 if _check_lines(jsonl, chosen, cwd, masker) else 1)
    result = _explain(_call(tool or "Bash", command, as_json=bool(tool)), chosen, cwd, masker)
    click.echo(json.dumps(result) if as_json else "\n".join(_in_words(result)))


def _call(name: str, words: tuple[str, ...], *, as_json: bool) -> Call:
    """A built-in tool's main argument may be given by itself, and any tool's arguments as `key=value`."""
    from bot import exact_json
    from bot.errors import ClientError
    from bot.risk.tools.catalogue import built_in

    server, _, tool = name[5:].partition("__") if name.startswith("mcp__") else name.rpartition("/")
    call = Call(tool or name, {}, server or None)
    text = shlex.join(words) if words[1:] else "".join(words)
    if not words:
        return call
    if as_json and words[0].lstrip().startswith("{"):
        try:
            return replace(call, arguments=exact_json.parse(" ".join(words)))
        except ClientError as error:
            raise click.UsageError(str(error).replace("The body", "COMMAND")) from None
    known = built_in(call)
    if (not known or known.job != "run") and all(re.match(r"\w+=", word) for word in words):
        return replace(call, arguments=dict(word.split("=", 1) for word in words))
    if not (known and known.subject):
        raise click.UsageError(
            f"""Give the arguments of {name} as JSON, such as '{{"id": 7}}', or as id=7."""
        )
    return replace(call, arguments={known.subject[0]: text})


def _agent_and_masker(env_file: Path | None, name: str | None) -> tuple[Agent, "Masker | None"]:
    from bot.config.load import load_config, parse_config, with_programs
    from bot.config.settings import load_settings
    from bot.config.starter import STARTER
    from bot.policy.warnings import rule_warnings

    settings = load_settings(env_file)
    unmade = "config" not in settings.model_fields_set and not settings.config.exists()
    config = with_programs(
        parse_config(STARTER) if unmade else load_config(settings.config), settings.programs
    )
    for warning in rule_warnings(config):
        click.echo(f"Warning: {warning}", err=True)
    return agent_named(config, name, settings.config), _masker(settings, config)


def _masker(settings: Settings, config: Config) -> "Masker | None":
    """It knows the vault's values, if the home has a vault. None if they cannot be read now."""
    from bot.risk.masking import Masker

    if not settings.has_database:
        return Masker()
    from bot.app import App
    from storage.errors import Unavailable, VaultError

    try:
        with App(settings, config=config) as app:
            app.check_masking()
            return app.masker
    except (Unavailable, VaultError, OSError) as error:
        click.echo(
            f"Warning: the reasons do not quote the call, since it cannot be masked. {error}", err=True
        )
        return None


def agent_named(config: Config, name: str | None, path: Path) -> Agent:
    """With no name, the one called `default`, or the only one."""
    agents = config.agents
    if name is None and "default" not in agents and len(agents) > 1:
        raise ConfigError(f"Name the agent with --agent. {suggestion('', agents)}")
    name = name or ("default" if "default" in agents else next(iter(agents)))
    if name not in agents:
        raise ConfigError(f"{quoted(name)} is not an agent in {path}. {suggestion(name, agents)}")
    return agents[name]


def _explain(call: Call, agent: Agent, cwd: str | None, masker: "Masker | None") -> Json:
    from bot.policy import AgentState, decide, evaluate

    evaluation = evaluate(replace(call, context={"cwd": cwd, **call.context}), agent.at(time.time()))
    verdict = decide(evaluation, agent, AgentState())
    return {
        "risk": evaluation.assessment.risk.label,
        "categories": sorted(evaluation.assessment.categories),
        "reasons": _masked(evaluation.assessment.reasons, call, masker),
        "verdict": verdict.action,
        "why": verdict.why,
    }


def _masked(reasons: Iterable[Reason], call: Call, masker: "Masker | None") -> list[str]:
    """A password may be known for one only by its place in the call, so the call is masked too."""
    from bot.risk.masking import MASK

    if masker is None:
        return list(dict.fromkeys(str(Reason(phrase)) for phrase, _ in reasons))
    word = re.compile(r"\w+")
    hidden = set(word.findall(str(call.arguments))) - set(word.findall(str(masker.value(call.arguments))))
    subjects = ((phrase, masker.text(subject)) for phrase, subject in reasons)
    return [
        str(Reason(phrase, word.sub(lambda found: MASK if found[0] in hidden else found[0], subject)))
        for phrase, subject in subjects
    ]


def _check_lines(file: BinaryIO, agent: Agent, cwd: str | None, masker: "Masker | None") -> bool:
    """Answers every line that is not blank, in order. Says whether the server would take them all."""
    from bot import exact_json
    from bot.errors import ClientError, invalid
    from bot.requests.submission import Submission, call_of, shaped

    clean = True
    for number, line in enumerate(file, 1):
        try:
            if len(line) > exact_json.MAX_BYTES:
                raise invalid("It is longer than 4 MiB, the most that a request may be.")
            if not (text := exact_json.decode(line)):
                continue
            body = exact_json.parse(text)
            shaped({key: body[key] for key in _KEYS if key in body}, Submission)
        except ClientError as problem:
            clean, why = False, f"Line {number}: {problem} Each line is one call, as in {_EXAMPLE}."
            click.echo(f"Error: {why}", err=True)
            result = {"risk": "high", "categories": [], "reasons": [], "verdict": "deny", "why": why}
            click.echo(json.dumps(result | {"error": why}))
        else:
            click.echo(json.dumps(_explain(call_of(body), agent, cwd, masker)))
    return clean


def _in_words(result: Json) -> Iterator[str]:
    badge = click.style(result["risk"].upper(), fg=_COLOURS[result["risk"]], bold=True)
    yield f"Risk:     {badge} ({', '.join(result['categories'])})"
    for reason in result["reasons"]:
        yield "Reason:   " + "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in reason)
    yield f"Verdict:  {result['verdict']}"
    yield f"Why:      {result['why']}"
