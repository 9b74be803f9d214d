"""Gathers what was found about one command into the parts that a policy weighs."""

from bot.risk.model import Category, Part, Reason, Risk, Scope
from bot.risk.shell.command import Command
from bot.risk.shell.effects import READS

_MAX_REASONS = 5
_MAX_GRANTS = 8
_SHELL: frozenset[Category] = frozenset({"shell"})
_READ: frozenset[Category] = frozenset({"shell", "read"})
_ONLY_READS = (Reason(READS.phrase),)


def parts_of(command: Command, shown: str, *, wraps: bool = False) -> list[Part]:
    """One part, or one for each grant if the command needs several."""
    findings = command.findings
    shown = command.state.prefix + shown
    wraps = wraps or len(command.programs) > 1 or bool(command.state.prefix)
    if not findings:
        return [Part(Risk.LOW, _READ, _ONLY_READS, False, shown, None, command.scope(), wraps)]
    if len(findings) == 1:
        (only,) = findings
        what = (only.risk, _SHELL | only.categories, only.reasons, only.changes, shown, only.writes)
        return [Part(*what, only.scope, wraps, only.routine, wider=only.wider)]
    risk = max(part.risk for part in findings)
    categories = _SHELL.union(*(part.categories for part in findings))
    changes = any(part.changes for part in findings)
    groups: dict[Scope | None, list[Part]] = {}
    for part in findings:
        if part.risk is risk:
            fits = part.scope in groups or len(groups) < _MAX_GRANTS
            groups.setdefault(part.scope if fits else None, []).append(part)
    parts = []
    for scope, group in groups.items():
        reasons = tuple(dict.fromkeys(reason for part in group for reason in part.reasons))
        if len(reasons) > _MAX_REASONS:
            reasons = tuple(sorted(reasons, key=lambda reason: not reason.firm))
        places = {part.writes for part in group}
        # "Inside" lets a trust level release the part, so it must be all that the part does.
        writes = "outside" if "outside" in places else group[0].writes if len(places) == 1 else None
        routine = all(part.routine for part in group)
        wider = tuple(it for it in group[0].wider if all(it in part.wider for part in group))
        what = (risk, categories, reasons[:_MAX_REASONS], changes, shown, writes)
        parts.append(Part(*what, scope, wraps, routine, wider=wider))
    return parts
