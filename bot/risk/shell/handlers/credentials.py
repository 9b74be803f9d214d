"""openssl."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import FOREIGN
from bot.risk.shell.options import Options
from bot.risk.shell.unknown import named_files


def openssl(command: Command, options: Options) -> None:
    if options.has("-d"):
        command.output = FOREIGN
    if options.operands[:1] == ["s_client"]:
        stdin = command.stdin
        if stdin and (stdin.text is None or stdin.taints):
            command.note(does.UPLOADS, "s_client")
    elif options.operands[:1] not in (["x509"], ["verify"], ["crl"]):  # these print only what is public
        for path in options.values("-in"):
            command.read(path)
    if options.operands[:1] in (["base64"], ["enc"]):
        named_files(command, options)
    for path in options.values("-out"):
        command.save(path, command.output)
