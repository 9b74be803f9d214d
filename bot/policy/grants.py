"""What a grant must cover, and whether it does."""

from collections.abc import Sequence

from bot.risk.model import Assessment, Part, Risk, Scope

_MAX_NAME_LENGTH = 48  # it must fit on a button


def needed_scopes(assessment: Assessment, tool: str) -> tuple[Scope, ...]:
    """Those of the parts that are not low, or a low call's own. None at all if one part has none."""
    parts = [part for part in assessment.parts if part.risk > Risk.LOW] or assessment.parts
    scopes = [scope for part in parts if (scope := scope_of(part, tool))]
    if assessment.risk is Risk.HIGH or len(scopes) < len(parts):
        return ()
    return tuple(dict.fromkeys(scopes))


def scope_of(part: Part, tool: str) -> Scope | None:
    """The assessment names scopes for medium parts. Others need one when a setting holds or rates them."""
    if part.scope or part.risk is Risk.MEDIUM:
        return part.scope
    if "shell" not in part.categories:
        return Scope("tool", tool)
    # The whole command, since "Allow sudo" would say more than a rule for one command can give.
    return Scope("program", part.command) if part.command and len(part.command) <= _MAX_NAME_LENGTH else None


def covers(granted: Sequence[Scope], needed: Sequence[Scope]) -> bool:
    return bool(needed) and all(any(_includes(grant, scope) for grant in granted) for scope in needed)


def _includes(grant: Scope, scope: Scope) -> bool:
    if grant.kind == scope.kind == "folder":
        return f"{scope.name}/".startswith(f"{grant.name.rstrip('/')}/")
    return grant == scope
