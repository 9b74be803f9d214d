"""The risk of a shell command, from its parse tree. Nothing is ever run.

`parser` and `words` build the tree, `walk` follows it, and `programs` knows what each program does.
"""

from collections.abc import Sequence

from bot.risk.budget import TooLarge, spend
from bot.risk.model import NOT_A_COMMAND, Part, Reason, Risk
from bot.risk.paths import WorkingDir
from bot.risk.shell.effects import READS
from bot.risk.shell.expansion.state import State
from bot.risk.shell.parsing.syntax import Simple
from bot.risk.shell.walk import Walk


def assess_command(command: str | Sequence[str], workdir: WorkingDir) -> list[Part]:
    """One part for each simple command and each file that a redirect writes. Raises only TooLarge."""
    text = command if isinstance(command, str) else " ".join(map(str, command))
    walk = Walk(len(text))
    try:
        if isinstance(command, str) or len(command) < 2:  # a list of one is often a whole command line
            walk.script(text, State.at(workdir), None)
        else:
            spend(len(command))
            walk.simple(Simple([], list(map(str, command)), []), State.at(workdir), None)
    except TooLarge:
        raise
    except Exception:  # a fault of ours must ask a person too
        return [
            *walk.parts,
            Part(Risk.HIGH, frozenset({"shell"}), (Reason(NOT_A_COMMAND),), command=text, unread=True),
        ]
    nothing = Part(Risk.LOW, frozenset({"shell"}), (Reason(READS.phrase),), changes=False, command="")
    return list(walk.parts) or [nothing]
