"""kubectl."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.handlers.containers import run_inside
from bot.risk.shell.options import Options


def exec_(command: Command) -> None:
    options = command.options()
    words = options.flags.get("--") or options.operands[1:]
    run_inside(
        command, options.values("-n", "--namespace", "--context") + options.operands[:1], words or ["sh"]
    )


def listed_kinds(command: Command, options: Options) -> None:
    kinds = [kind for word in options.operands[1:2] if "," in word for kind in word.split(",")]
    if options.operands[:1] == ["get"] and {"secret", "secrets"} & set(kinds):
        command.note(does.REVEALS, options.operands[1])
    for path in options.values("-f", "--filename"):
        command.read(path)
