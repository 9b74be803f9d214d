"""date."""

from bot.risk.shell.command import Command
from bot.risk.shell.options import Options


def date_file(command: Command, options: Options) -> None:
    """`-f` is a file of dates to GNU's date, and a format to BSD's."""
    for path in options.values("-f"):
        command.read(path)
