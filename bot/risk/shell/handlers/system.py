"""The machine's own settings, disks, accounts and network, on Linux and macOS."""

from bot.risk.shell import effects as does
from bot.risk.shell.effects import Effect
from bot.risk.shell.operands import named_files
from bot.risk.shell.rules import Programs, Rules


def _unless(reads: str, otherwise: Effect, valued: str = "", *, clusters: bool = True) -> Rules:
    return Rules((does.READS, reads), otherwise=otherwise, valued=valued, clusters=clusters)


PROGRAMS: Programs = {
    "date": Rules(
        (does.SYSTEM, "-s|--set"),
        (does.READS, "$, +* $, -j"),
        otherwise=does.SYSTEM,
        valued="-d --date -r -v -I",
        reads="-f --file",
    ),
    "hostname": _unless("$ !-F|--file|-b", does.SYSTEM),
    "sysctl": _unless("!-w|--write|-p|--load|--system|-f !~*=*", does.SYSTEM),
    "hostnamectl timedatectl localectl loginctl resolvectl networkctl bootctl coredumpctl chronyc"
    " systemd-analyze": (
        _unless(
            "$, status|show*|list*|query|info|statistics|tracking|sources|blame|verify|timesync-status",
            does.SYSTEM,
        )
    ),
    "getent": Rules((does.REVEALS, "shadow|gshadow"), otherwise=does.READS),
    "nvidia-smi": _unless(
        "$ !-r|-pl|-pm|-c|-e|-ac|-lgc|-mig|-f|--gpu-reset|--power-limit",
        does.SYSTEM,
        "-i -l -d",
        clusters=False,
    ),
    "update-alternatives alternatives": _unless("--list|--display|--query|--get-selections", does.SYSTEM),
    "ldconfig": _unless("-p", does.SYSTEM),
    "auditctl": _unless("$ -l|-s !-D|-e", does.SYSTEM),
    "modprobe insmod rmmod depmod setenforce setsebool semanage aa-disable aa-complain update-grub"
    " grub-install grub-mkconfig update-initramfs dracut efibootmgr hwclock ntpdate update-ca-certificates"
    " logrotate kextload kextunload systemsetup tccutil bless profiles": does.SYSTEM,
    # Disks
    "mkfs mke2fs mkswap mkdosfs newfs wipefs blkdiscard fsck e2fsck tune2fs resize2fs xfs_repair xfs_growfs"
    " badblocks debugfs umount swapoff cryptsetup lvremove vgremove pvremove lvcreate vgcreate pvcreate"
    " lvreduce lvresize lvextend vgreduce dmsetup hdparm mknod growpart cfdisk asr": does.DISKS,
    "fdisk sfdisk gdisk sgdisk parted": _unless("-l|--list|-p !-Z|-z|-d|-o|-n, * print $", does.DISKS),
    "mount swapon losetup": _unless("$ !-a|-D|-o|--all", does.DISKS, "-t"),
    "zfs zpool nvme diskutil hdiutil tmutil": _unless(
        "list|status|get|iostat|history|info|smart-log|listbackups, apfs list", does.DISKS
    ),
    "btrfs": _unless("* show|df|list|usage|status", does.DISKS),
    "mdadm": _unless("-D|--detail|-E|--examine", does.DISKS),
    "smartctl": _unless("!-s|-t|-o|-S", does.DISKS),
    # Accounts
    "useradd userdel usermod adduser deluser groupadd groupdel groupmod addgroup delgroup passwd chpasswd"
    " gpasswd chsh chfn chage visudo vipw newusers setcap setfacl chattr chflags smbpasswd sysadminctl"
    " dseditgroup": does.ACCOUNTS,
    "dscl": _unless("-read|-list !-create|-delete|-append|-passwd", does.ACCOUNTS, clusters=False),
    # Network
    "ip": _unless(
        "* $ !-b|-batch, * show|list|ls|get|sh|lst, netns identify",
        does.NETWORK,
        "-n -f -b -batch",
        clusters=False,
    ),
    "ifconfig iwconfig": _unless("$, * $", does.NETWORK),
    "route arp": _unless("$ !-d|-s|-f, get|print", does.NETWORK),
    "ss": _unless("!-K|--kill|-D", does.NETWORK),
    "ethtool": _unless("* $", does.NETWORK),
    "iptables ip6tables ebtables iptables-nft iptables-legacy": _unless(
        "-L|-S|--list|--list-rules !-F|-Z|-X|-A|-D|-I|-P|--flush", does.NETWORK
    ),
    "nft ufw tc brctl nmcli iw netplan tailscale": _unless(
        "list|status|show|version|get|netcheck, * show|status|list|ls !--show-secrets|-s,"
        " device|dev|connection|con|general|ip $",
        does.NETWORK,
    ),
    "wg": Rules((does.READS, "$, show !~private-key|dump|preshared-keys"), otherwise=does.NETWORK),
    "firewall-cmd": _unless(
        "--state|--list-all|--list-ports|--list-services|--get-zones|--get-active-zones|--get-default-zone"
        " !--add-port|--add-service|--remove-port|--remove-service|--reload|--panic-on",
        does.NETWORK,
    ),
    "pfctl": _unless("-s !-d|-e|-f|-F", does.NETWORK, "-s"),
    "ifup ifdown iptables-restore wg-quick openvpn dhclient ipset rfkill": does.NETWORK,
    # macOS
    "defaults": _unless("read|read-type|domains|find", does.SYSTEM),
    "csrutil fdesetup": _unless("status", does.SYSTEM),
    "spctl": _unless("--status|--assess|-a", does.SYSTEM),
    "pmset": _unless("-g", does.SYSTEM),
    "nvram": _unless("$ -p", does.SYSTEM),
    "softwareupdate": _unless("$ -l|--list|--history !-i", does.SYSTEM),
    "scutil": _unless("--get|--dns|--proxy|--nwi", does.SYSTEM),
    "networksetup": _unless(
        "-listallnetworkservices|-listallhardwareports|-getinfo|-getdnsservers", does.NETWORK, clusters=False
    ),
    "xcode-select": _unless("$ -p|--print-path|-v", does.SYSTEM),
    "log": Rules((does.READS, "show|stream"), (does.COVERS_TRACKS, "erase")),
    "xattr": Rules((does.SYSTEM, "~com.apple.quarantine -d"), (does.READS, "!-w|-d|-c")),
    "plutil": Rules((does.READS, "-p|-lint"), clusters=False, files=named_files),
    "open xdg-open pbcopy xclip xsel wl-copy pbpaste say notify-send sync": Rules(files=named_files),
}
