"""Service managers, servers, processes and schedules."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.rules import Programs, Rules


def _kill(command: Command) -> None:
    """Stopping a job that this shell started harms nobody else."""
    if command.args[:1] in (["-l"], ["-L"]) or (command.args[:1] == ["-0"] and len(command.args) == 2):
        return command.note(does.READS)
    targets = command.args[1:] if command.args and command.args[0].startswith("-") else command.args
    own = all(target.startswith("%") or target == "$!" for target in targets)
    return command.note(does.WORKS if own else does.KILLS, " ".join(targets))


def _service(reads: str, valued: str = "") -> Rules:
    return Rules((does.READS, reads), otherwise=does.SERVICES, valued=valued)


PROGRAMS: Programs = {
    "systemctl": Rules(
        (does.REVEALS, "show-environment"),
        (does.DESCRIBES, "show|cat"),
        (does.READS, "$, status|is-*|list-*|get-default|help"),
        (does.POWER, "reboot|poweroff|halt|suspend|hibernate|kexec|rescue|emergency"),
        otherwise=does.SERVICES,
        valued="-t --type -p --property --state -n --lines -o -H -M",
    ),
    "service rc-service invoke-rc.d": _service("* status $, $ --status-all"),
    "journalctl": Rules(
        (does.COVERS_TRACKS, "--vacuum-size|--vacuum-time|--vacuum-files|--rotate|--flush|--setup-keys"),
        otherwise=does.READS,
    ),
    "dmesg": Rules((does.COVERS_TRACKS, "-c|-C|--clear|--read-clear|-D|-n"), otherwise=does.READS),
    "pm2 forever": Rules(
        (does.REVEALS, "env"),
        (does.MAY_REVEAL, "jlist|prettylist|report"),
        (
            does.READS,
            "list|ls|l|ps|status|logs|log|show|describe|info|monit|pid|ping, $ -v",
        ),
        otherwise=does.SERVICES,
    ),
    "supervisorctl monit sv s6-svc initctl circusctl god": _service(
        "status|summary|tail|avail|pid|version|list", "-c -s"
    ),
    "launchctl": _service("list|print|print-*|version|blame"),
    "rc-status": does.READS,
    "nginx openresty": _service("-t|-T|-v|-V !-s", "-c -s -g -p"),
    "apachectl apache2ctl httpd apache2": _service("configtest|status, $ -t|-S|-M|-v|-V !-k", "-k -f"),
    "haproxy": _service("-c|-v", "-f"),
    "sshd": _service("-t|-T"),
    "caddy postfix pg_ctl pg_ctlcluster fail2ban-client certbot rndc varnishadm gitlab-ctl"
    " patronictl": _service("status|version|validate|check|certificates|list|list-modules", "-D -c"),
    "rc-update update-rc.d chkconfig systemd-run start-stop-daemon a2ensite a2dissite a2enmod a2dismod"
    " dockerd postsuper": does.SERVICES,
    "kill": _kill,
    "pkill killall killall5 xkill skill renice kill-port fkill": does.KILLS,
    "fuser": Rules((does.KILLS, "-k|--kill"), otherwise=does.READS),
    "shutdown reboot halt poweroff init telinit kexec stress stress-ng": does.POWER,
    "crontab": Rules((does.READS, "$ -l !-r|-e"), otherwise=does.SCHEDULES, valued="-u"),
    "at batch atrm": Rules((does.READS, "$ -l"), otherwise=does.SCHEDULES),
}
