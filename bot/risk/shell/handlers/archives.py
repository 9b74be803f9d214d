"""Archivers and compressors."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import FOREIGN
from bot.risk.shell.handlers.searchers import read_widely
from bot.risk.shell.operands import read_operands
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules

_TAR_RUNS = ("-I", "--use-compress-program", "--to-command", "--checkpoint-action", "--rsh-command", "-F")
_TAR_VALUED = flags("-f --file -C --directory -T --files-from -X --exclude --strip-components --transform")


def _tar(command: Command) -> None:
    args = list(command.args)
    if args and args[0].isalpha():  # the old style, in which letters take their values in order
        letters, values = args.pop(0), iter(args)
        args = [w for c in letters for w in ([f"-{c}", next(values, "")] if c in "fCTXI" else [f"-{c}"])]
        args += values
    options = Options(args, _TAR_VALUED.union(_TAR_RUNS))
    archives, folders = options.values("-f", "--file"), options.values("-C", "--directory")
    for code in options.values(*_TAR_RUNS, "--info-script", "--new-volume-script"):
        command.note(does.RUNS_CODE, code, grantable=False)
        command.script(code.removeprefix("exec="))
    if options.has("--remove-files", "--delete", "--recursive-unlink"):
        command.note(does.DELETES, "tar")
    if any(":" in archive[2:] for archive in archives):
        command.note(does.UPLOADS, "tar")
    if options.has("-c", "--create", "-r", "--append", "-u", "--update", "-A"):
        for path in options.operands:
            read_widely(command, f"{folders[0]}/{path}" if folders and path[:1] not in "/~" else path)
        for archive in archives:
            command.write(archive)
    elif options.has("-x", "--extract", "--get") and not options.exactly("-O", "--to-stdout"):
        if options.has("-P", "--absolute-names"):
            command.note(does.SYSTEM, "tar -P")
        for folder in folders or ["."]:
            command.write(f"{folder}/*", recursive=True)
    elif not options.exactly("-t", "--list"):
        read_operands(command, options)


def _compress(command: Command) -> None:
    options = Options(command.args, flags("-S -T -o"))
    for path in options.values("-o"):
        command.write(path)
    if options.exactly("-l", "--list", "-t", "--test"):
        return
    read_operands(command, options)
    for path in () if options.exactly("-c", "--stdout") else options.operands:
        command.write(path)
    if command.stdin and command.stdin.text is not None:
        command.output = FOREIGN


def _pack(command: Command) -> None:
    options = Options(command.args, flags("-x -P -i"))
    command.write("".join(options.operands[:1]) or "./archive")
    for path in options.operands[1:]:
        read_widely(command, path)
    if options.has("-m", "--move") or "-sdel" in command.args:
        command.note(does.DELETES, command.name)
    if "-TT" in command.args or options.has("--unzip-command"):
        command.note(does.OBSCURED, command.name)


def _unpack(command: Command) -> None:
    for folder in Options(command.args, flags("-d" if command.name == "unzip" else "-o")).values(
        "-d", "-o"
    ) or ["."]:
        command.write(f"{folder}/*", recursive=True)


PROGRAMS: Programs = {
    "tar bsdtar": _tar,
    "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz brotli lzma": _compress,
    "jar": Rules((does.READS, "t|tf|tvf, -t|--list")),
    "zip": _pack,
    "unzip": Rules(
        (does.READS, "-l|-t|-v|-Z|-p|-z !-d"), otherwise=_unpack, valued="-d -x -P", files=read_operands
    ),
    "7z 7za 7zz unrar rar": Rules((does.READS, "l|t"), (_pack, "a|u"), otherwise=_unpack),
}
