"""The command lines of cloud providers, and of their storage. What does not plainly read, changes things."""

import re

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules, apply

_READING = re.compile(
    r"(?:list|ls|describe|show|get)(?:-.*)?|read|tail|logs?|status|info|version|help|whoami|view|search"
    r"|exists|query|history|inspect|wait|print-settings|check-name|graph|usage|events"
)
_CHANGING = re.compile(
    r"(?:create|delete|remove|rm|destroy|update|set|unset|add|deploy|start|stop|restart|reset|resize|scale"
    r"|apply|patch|purge|import|export|submit|invoke|execute|call|ssh|scp|enable|disable|upload|restore"
    r"|rollback|promote|publish|cancel|revoke|rotate|attach|detach|deallocate|swap|move|reboot|terminate"
    r"|kill|put|sync|send|upgrade|suspend|resume|replace|failover|redeploy|clone|copy|rebuild|poweroff"
    r"|shutdown|pause|drain)(?:-.*)?"
)
_SECRET = re.compile(
    r"print-\w+-token|get-(?:access-token|credentials|key-string|secrets?|password)|\bkeys? (?:list|show)"
    r"|secrets? (?:show|download|versions access)|credentials? (?:show|list)|connection-string|list-keys"
    r"|kubeconfig|publishing-(?:profiles|credentials)|appsettings list|\bdecrypt|auth token"
    r"|databases (?:connection|user (?:list|get))"
)
_PUBLIC_KEYS = re.compile(r"(?:kms|service-accounts|ssh-) ?keys? list")
_LOCAL = re.compile(r"(?:config set|account set|config configurations activate|components|bicep|extension)\b")
_CLOUD_VALUED = flags(
    """--project --format --filter --zone --region --account --configuration --limit -g --resource-group -n
    --name -o --output --query --subscription -l --location --context --impersonate-service-account
    --verbosity"""
)
_REMOTE = re.compile(r"[\w-]{2,}:")


def _nouns_then_verb(command: Command) -> None:
    """gcloud, az and the like: `group subgroup verb name`. A name may look like a verb, so changes win."""
    options = Options(command.args, _CLOUD_VALUED, clusters=False)
    words = [word[:100] for word in options.operands[:8]]
    path = " ".join(words)
    if (
        words[:1] == ["storage"]
        and command.name == "gcloud"
        and words[1:2] in (["cp"], ["cat"], ["rsync"], ["mv"])
    ):
        return _STORAGE(command.given(command.args[options.positions[1] :]))
    if options.asks_for_help():
        return command.note(does.READS)
    if _SECRET.search(path) and not _PUBLIC_KEYS.search(path):
        return command.note(does.REVEALS, f"{command.name} {path}")
    if _LOCAL.match(path) and "list" not in words:
        return command.note(does.CONFIGURES)
    verbs = words[words[:1] == ["deploy"] and command.name == "gcloud" :]
    # What follows a flag may be its value.
    leading = [word for n, word in enumerate(words) if options.positions[n] == options.positions[0] + n]
    if not any(map(_CHANGING.fullmatch, verbs)) and (not words or any(map(_READING.fullmatch, leading))):
        describes = "secrets" not in words and ("describe" in words or "show" in words)
        return apply(does.DESCRIBES if describes else does.READS, command)
    deletes = any(word.startswith(("delete", "destroy", "rm", "purge")) for word in words)
    return command.note(does.DESTROYS if deletes else does.INFRASTRUCTURE, f"{command.name} {path}")


def _transfer(command: Command) -> None:
    options = Options(command.args, flags("--exclude --include --profile --region --acl --endpoint-url -x"))
    *sources, target = options.operands or [""]
    if options.has("--delete", "-d", "--delete-unmatched-destination-objects") or command.name.endswith(
        "rclone sync"
    ):
        command.note(does.DELETES, target)
    if command.name.endswith(("mv", "move")) or any(map(_REMOTE.match, options.operands[1:])):
        return command.note(does.UPLOADS, target)
    for source in sources:
        command.read(source)
    command.write(target)
    return command.note(does.CONNECTS)


def _objects(command: Command, options: Options) -> None:
    for name in options.operands[1:] if options.operands[:1] == ["cat"] else ():
        command.read(name)


_STORAGE = Rules(
    (does.REVEALS, "config show|dump, signurl|presign"),
    (
        does.READS,
        "ls|lsd|lsl|lsf|lsjson|list|du|cat|stat|size|tree|about|version|listremotes|check|info, * get",
    ),
    (_transfer, "cp|copy|copyto|sync|rsync|mv|move|get"),
    (does.DESTROYS, "rm|rb|del|delete|deletefile|purge|remove|rmdir*|cleanup"),
    otherwise=does.INFRASTRUCTURE,
    valued="--profile --region --endpoint-url -o",
    files=_objects,
    helps=True,
)

PROGRAMS: Programs = {
    "aws awslocal": Rules(
        (does.READS, "help, * help $, iam get-login-profile|get-credential-report"),
        (_STORAGE, "s3"),
        (
            does.REVEALS,
            "* get-secret-value|batch-get-secret-value|get-login*|get-*-token|get-token|get-*credentials*"
            "|decrypt|get-password-data|assume-role*|export-credentials|create-access-key"
            "|get-credential*|get-*-password|get-*-access-details|describe-user-pool-client"
            "|download-default-key-pair, --with-decryption|--include-value|--include-values,"
            " configure get ~*secret*|*token*|*key*",
        ),
        (
            does.DESCRIBES,
            "lambda get-function*|list-functions, ecs describe-task*, ec2 describe-*-attribute"
            "|describe-launch-template-versions, elasticbeanstalk|apprunner|batch|cloudformation describe-*,"
            " amplify get-*, codebuild batch-get-projects",
        ),
        (does.CONNECTS, "s3api get-object, sso login, eks update-kubeconfig, logs start-query"),
        (
            does.READS,
            "* describe*|list*|get-*|head-*|lookup-*|search*|filter-*|batch-get-*|validate-*|simulate-*"
            "|transact-get-*|estimate-*|scan|query|tail|wait, configure get",
        ),
        (does.MESSAGES, "ses|sesv2|sns|sqs send-*|publish"),
        (does.DESTROYS, "* delete-*|terminate-*|remove-*|purge-*|deregister-*|batch-delete-*"),
        otherwise=does.INFRASTRUCTURE,
        valued="--profile --region --output --query --endpoint-url --color --cli-read-timeout --ca-bundle",
        helps=True,
    ),
    "gcloud az azd doctl hcloud linode-cli scw oci ibmcloud openstack aliyun vultr-cli civo exo yc databricks"
    " confluent": _nouns_then_verb,
    "gsutil s3cmd s5cmd rclone azcopy b2": _STORAGE,
    "mc mcli": Rules(
        (does.READS, "ls|du|stat|tree|find !--exec"),
        (does.DESTROYS, "rm|rb"),
        (does.UPLOADS, "cp|mv|mirror|put|pipe"),
        otherwise=does.INFRASTRUCTURE,
    ),
    "restic borg kopia duplicity": Rules(
        (does.READS, "snapshots|list|ls|info|stats|version|diff"),
        (does.DELETES, "forget|prune|delete|compact|restore|remove-*"),
        otherwise=does.UPLOADS,
        valued="-r --repo",
    ),
}
