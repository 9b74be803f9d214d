"""Programs that print files or facts."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import FOREIGN, Stream
from bot.risk.shell.operands import read_operands
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules


def _cat(command: Command, options: Options) -> None:
    read_operands(command, options)
    if not options.operands:
        command.output = command.stdin
    elif contents := [content for path in options.operands if (content := command.content(path))]:
        command.output = next((content for content in contents if content.taints), contents[0])


def _list(command: Command, options: Options) -> None:
    if options.operands and not options.has("-l"):
        command.output = Stream(paths=tuple(options.operands))


def _in_and_out(command: Command, options: Options) -> None:
    for path in options.operands[:1]:
        command.read(path)
    for path in options.operands[1:]:
        command.write(path)


def _decode(command: Command, options: Options) -> None:
    (_in_and_out if command.name == "xxd" else read_operands)(command, options)
    if options.has("-d", "-D", "--decode", "-r"):
        command.output = FOREIGN
        for path in options.values("-o") + options.operands[1:]:
            command.save(path, FOREIGN)


def _pager(command: Command, options: Options) -> None:
    read_operands(command, options)
    if any(operand.startswith("+") and set(operand) & set("!|") for operand in options.operands):
        command.note(does.OBSCURED, command.name)


def _reader(valued: str = "", *, reads: str = "", writes: str = "", runs: str = "") -> Rules:
    return Rules(
        otherwise=does.READS, valued=valued, reads=reads, writes=writes, runs=runs, files=read_operands
    )


def _exiftool(command: Command) -> None:
    """Almost any flag can write a tag."""
    if any(arg.startswith("-") for arg in command.args):
        command.note(does.WORKS)


def _ps(command: Command) -> None:
    """`ps e` prints the environment of other programs."""
    options = Options(command.args, flags("-o -O -C -u -U -p -g -G -t --sort --user --format"))
    styles = "".join(word for word in options.operands[:1] if word.isalpha())
    if "e" in styles or options.has("-E"):
        command.note(does.REVEALS, "ps")


PROGRAMS: Programs = {
    "cat": Rules(otherwise=does.READS, files=_cat),
    "head tail tac nl rev fold fmt expand unexpand column colrm pr od hexdump hd strings cmp comm join"
    " paste tsort look zcat bzcat xzcat zstdcat lz4cat gzcat zless zmore zdiff pv col ts readelf objdump nm"
    " otool size c++filt hexyl glow mdcat csvlook csvcut csvstat csvgrep csvjson in2csv pdfinfo mediainfo"
    " ffprobe identify delta difft colordiff diffstat": _reader(),
    "cut": _reader("-d -f --delimiter"),
    "diff diff3": _reader("-x --exclude -I --label -L", reads="--from-file --to-file", runs="--diff-program"),
    "sort": _reader("-k -t -S -T", reads="--files0-from", writes="-o --output", runs="--compress-program"),
    "shuf iconv": _reader("-n -f -t -i", writes="-o --output"),
    "bat batcat": _reader("-l -r", runs="--pager"),
    "xmllint": _reader("--xpath", writes="--output -o"),
    "less more most": Rules(otherwise=does.READS, writes="-o -O --log-file --LOG-FILE", files=_pager),
    "uniq": Rules(otherwise=does.READS, valued="-f -s -w", files=_in_and_out),
    "xxd": Rules(otherwise=does.READS, valued="-l -s -c -g -n -o -len -cols", files=_decode),
    "base64 base32 basenc uudecode": Rules(otherwise=does.READS, valued="-w", writes="-o", files=_decode),
    "ls dir vdir exa eza lsd": Rules(otherwise=does.READS, files=_list),
    "tree": Rules((does.WORKS, "-R"), otherwise=does.READS, valued="-L -I -P", writes="-o"),
    "file": Rules((does.WORKS, "-C|--compile"), otherwise=does.READS, reads="-f --files-from"),
    "man info apropos whatis tldr": Rules(otherwise=does.READS, runs="-P --pager -H --html", writes="-o"),
    "ps": _ps,
    "sar": Rules(otherwise=does.READS, writes="-o"),
    "pdftotext": Rules((does.READS, "* *- $"), files=read_operands),
    "exiftool": _exiftool,
    "ast-grep": Rules((does.READS, "!-U|--update-all|-i|--interactive !~new|test")),
    "wc du tokei scc cloc": Rules(otherwise=does.READS, reads="--files0-from", writes="--out --report-file"),
    # Names, sizes and sums say nothing of a secret's content.
    "stat df dust duf realpath readlink basename dirname namei pathchk which whereis where locate"
    " plocate mlocate mdfind mdls lsattr getfacl md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum"
    " sha512sum b2sum b3sum cksum sum sloccount ldd tr seq expr bc factor numfmt yes cal"
    " ncal units uuidgen tput tty locale getconf whoami id groups logname users who w last lastlog finger"
    " uname arch nproc uptime free vmstat iostat mpstat pidstat top htop btop pgrep pidof pstree pmap pwdx"
    " lsof lsblk blkid findmnt mountpoint lscpu lsmem lspci lsusb lshw lsmod lsns lslocks lsipc ipcs"
    " modinfo lsb_release sw_vers system_profiler vm_stat ioreg sensors neofetch fastfetch netstat"
    " getenforce sestatus getcap runlevel systemd-cgls systemd-detect-virt lvs vgs pvs lvdisplay vgdisplay"
    " pvdisplay fc-list pkg-config atq zipinfo iptables-save": does.READS,
}
