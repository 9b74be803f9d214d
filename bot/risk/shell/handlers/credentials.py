"""Password managers, vaults and key tools."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import FOREIGN
from bot.risk.shell.operands import named_files
from bot.risk.shell.options import Options
from bot.risk.shell.rules import Programs, Rules


def _openssl(command: Command, options: Options) -> None:
    if options.has("-d"):
        command.output = FOREIGN
    if options.operands[:1] == ["s_client"]:
        stdin = command.stdin
        if stdin and (stdin.text is None or stdin.taints):
            command.note(does.UPLOADS, "s_client")
    elif options.operands[:1] not in (["x509"], ["verify"], ["crl"]):  # these print only what is public
        for path in options.values("-in"):
            command.read(path)
    for path in options.values("-out"):
        command.save(path, command.output)


PROGRAMS: Programs = {
    "vault bao op bw lpass pass gopass doppler infisical chamber aws-vault keyring secret-tool sops"
    " ansible-vault keepassxc-cli git-crypt dotenvx berglas kubeseal saml2aws cmdkey mimikatz": Rules(
        (does.READS, "status|version|whoami $"),
        (does.SETS_SECRET, "~put|write|set|delete|destroy|rm|insert|edit|create|revoke|seal|rotate|store"),
        otherwise=does.REVEALS,
    ),
    "security": Rules(
        (does.READS, "list-keychains|find-identity|find-certificate !-s"), otherwise=does.REVEALS
    ),
    "gpg gpg2": Rules(
        (does.REVEALS, "--export-secret-keys|--export-secret-subkeys|-d|--decrypt"),
        (
            does.SETS_SECRET,
            "--delete-secret-keys|--delete-keys|--delete-secret-and-public-keys|--gen-key"
            "|--full-generate-key|--import|--edit-key",
        ),
        (does.READS, "-k|-K|--list-keys|--list-secret-keys|--verify|--fingerprint"),
        writes="-o --output",
        files=named_files,
    ),
    "age": Rules((does.REVEALS, "-d|--decrypt"), writes="-o", files=named_files),
    "ssh-keygen": Rules((does.READS, "-l|-F !-R|-p|-t"), otherwise=does.SETS_SECRET, valued="-f -F -C -N -t"),
    "ssh-add": Rules((does.READS, "$ -l|-L !-D|-d"), otherwise=does.SETS_SECRET),
    "ssh-copy-id htpasswd kinit": does.SETS_SECRET,
    "keytool": Rules((does.READS, "-list|-printcert"), otherwise=does.SETS_SECRET, clusters=False),
    "openssl": Rules(
        (does.REVEALS, "rsa|pkey|ec|pkcs12|pkcs8 !-pubin"),
        (
            does.READS,
            "version|x509|verify|dgst|sha*|md5|rand|ciphers|list|crl|s_client|base64 !-engine|-provider,"
            " req -noout",
        ),
        valued="-in -out -connect -servername",
        writes="-keyout",
        files=_openssl,
        clusters=False,
    ),
}
