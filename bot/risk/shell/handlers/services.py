"""kill."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command


def kill(command: Command) -> None:
    """Stopping a job that this shell started harms nobody else."""
    if command.args[:1] in (["-l"], ["-L"]) or (command.args[:1] == ["-0"] and len(command.args) == 2):
        return command.note(does.READS)
    targets = command.args[1:] if command.args and command.args[0].startswith("-") else command.args
    own = all(target.startswith("%") or target == "$!" for target in targets)
    return command.note(does.WORKS_HERE if own else does.KILLS, " ".join(targets))
