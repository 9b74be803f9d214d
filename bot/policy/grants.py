"""What a grant must cover, and whether it does."""

from collections.abc import Sequence

from bot.risk.model import Assessment, Part, Risk, Scope

ACROSS_TOOLS = ("project", "reads")
# A grant is offered only where a card can say all that it would cover.
MAX_SCOPES = 6
MAX_SCOPE_LENGTH = 200
_MAX_NAME_LENGTH = 48  # it must fit on a button


# For each part of a call that asks, the grants of which any one covers it.
Needs = tuple[tuple[Scope, ...], ...]


def needs_of(assessment: Assessment, tool: str, *, across_tools: bool) -> Needs:
    """Without `across_tools`, only a grant that was given on this very tool will do."""
    if assessment.risk is Risk.HIGH:
        return ()
    project = Scope("project", assessment.project) if assessment.project else None
    choices = (
        (scope_of(part, tool), *part.wider, project if part.routine else None) for part in _asking(assessment)
    )
    return tuple(
        dict.fromkeys(
            tuple(scope for scope in scopes if scope and (across_tools or scope.kind not in ACROSS_TOOLS))
            for scopes in choices
        )
    )


def needed_scopes(assessment: Assessment, tool: str) -> tuple[Scope, ...]:
    """The narrowest grants that cover the call. None at all if one part has none."""
    parts = _asking(assessment)
    scopes = [scope for part in parts if (scope := scope_of(part, tool))]
    distinct = tuple(dict.fromkeys(scopes))
    fits = len(distinct) <= MAX_SCOPES and all(len(scope.name) <= MAX_SCOPE_LENGTH for scope in distinct)
    return distinct if fits and assessment.risk < Risk.HIGH and len(scopes) == len(parts) else ()


def wide_scope(needs: Needs) -> Scope | None:
    """The one grant across tools that covers the whole call, if there is one."""
    candidates = (scope for scope in needs[0] if scope.kind in ACROSS_TOOLS) if needs else ()
    return next((scope for scope in candidates if covers([scope], needs)), None)


def binding(kind: str | None, server: str | None, tool: str) -> tuple[str | None, str | None]:
    """The server and tool to which a grant of this kind is tied when it is given on such a call."""
    return server, None if kind in ACROSS_TOOLS else tool


def _asking(assessment: Assessment) -> Sequence[Part]:
    """The parts that are not low, or else a low call's own."""
    return [part for part in assessment.parts if part.risk > Risk.LOW] or assessment.parts


def scope_of(part: Part, tool: str) -> Scope | None:
    """The assessment names scopes for medium parts. Others need one when a setting holds or rates them."""
    if part.scope or part.risk is Risk.MEDIUM:
        return part.scope
    if "shell" not in part.categories:
        return Scope("tool", tool)
    # The whole command, since "Allow sudo" would say more than a rule for one command can give.
    return Scope("program", part.command) if part.command and len(part.command) <= _MAX_NAME_LENGTH else None


def covers(granted: Sequence[Scope], needs: Needs) -> bool:
    return bool(needs) and all(
        any(_includes(grant, scope) for scope in scopes for grant in granted) for scopes in needs
    )


def _includes(grant: Scope, scope: Scope) -> bool:
    if grant.kind == scope.kind == "folder":
        return f"{scope.name}/".startswith(f"{grant.name.rstrip('/')}/")
    return grant == scope
