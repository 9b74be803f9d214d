"""Kubernetes, and infrastructure as code."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.handlers.containers import copy_across, run_inside
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules

_KUBE_VALUED = (
    "-n --namespace --context --kube-context --cluster --user --as -s --server --token -o --output -l"
    " --selector -c --container --kubeconfig --request-timeout --field-selector --sort-by --tail --since -v"
)
_SECRETS = "~secret|secrets|secret/*|secrets/*|secret.*|secrets.*|Secret*|*/secrets*"
_LOOKS = "list|ls|get|show|status|version|describe|logs|history|info|diff|help|inspect|check|validate|tree"


def _exec(command: Command) -> None:
    options = Options(command.args, flags(_KUBE_VALUED))
    words = options.flags.get("--") or options.operands[1:]
    run_inside(
        command, options.values("-n", "--namespace", "--context") + options.operands[:1], words or ["sh"]
    )


def _get(command: Command, options: Options) -> None:
    kinds = [kind for word in options.operands[1:2] if "," in word for kind in word.split(",")]
    if options.operands[:1] == ["get"] and {"secret", "secrets"} & set(kinds):
        command.note(does.REVEALS, options.operands[1])


PROGRAMS: Programs = {
    "kubectl oc k kubecolor": Rules(
        (
            does.REVEALS,
            f"get|extract {_SECRETS}, get --raw=*secrets*, config view --raw|--flatten, create token,"
            " view-secret, whoami -t|--show-token",
        ),
        (does.DESCRIBES, "describe, get -o|--output=json*|yaml|*template*|custom-*"),
        (
            does.READS,
            "get|describe|logs|top|explain|version|api-resources|api-versions|diff|events|wait|whoami"
            "|status|options,cluster-info $, rollout status|history, config view|current-context|get-*,"
            " auth can-i|whoami, plugin list",
        ),
        (_exec, "exec|rsh"),
        (copy_across, "cp"),
        (does.WORKS, "--dry-run=client|server, kustomize"),
        (does.CONFIGURES, "config use-context|set-context|use, project"),
        (does.CONNECTS, "port-forward !--address"),
        (does.DESTROYS, "delete"),
        otherwise=does.INFRASTRUCTURE,
        valued=_KUBE_VALUED,
        files=_get,
        helps=True,
    ),
    "helm helmfile": Rules(
        (does.REVEALS, "get all|manifest, secrets"),
        (does.DESCRIBES, "get values"),
        (does.READS, f"{_LOOKS}|search|env|template|lint, repo|dependency|plugin list"),
        (does.WORKS, "dependency|dep|deps|repo|package|create|pull|fetch, --dry-run"),
        (does.PUBLISHES, "push"),
        (does.DESTROYS, "uninstall|delete|del|un|destroy"),
        otherwise=does.INFRASTRUCTURE,
        valued="-n --namespace --kube-context --kubeconfig -f --values --set -e -o",
        writes="--output-dir",
        runs="--post-renderer",
        helps=True,
    ),
    "terraform tofu terragrunt": Rules(
        (does.REVEALS, "state pull, output -json|-raw, show -json $, output ~*password|*secret|*token|*_key"),
        (does.DESCRIBES, "show|output, state show"),
        (
            does.READS,
            "version|validate|graph|help, providers $, providers schema, state list,"
            " $ -v|-version,workspace list|show, fmt -check",
        ),
        (does.WORKS, "init|plan|fmt|get|providers|console, workspace select|new, run-all plan|init|validate"),
        (does.DESTROYS, "~destroy, -destroy"),
        otherwise=does.INFRASTRUCTURE,
        clusters=False,
        helps=True,
    ),
    "pulumi": Rules(
        (does.REVEALS, "--show-secrets, config get, env open"),
        (does.READS, "version|whoami|about|logs, stack|config $, stack|plugin ls|output|history"),
        (does.WORKS, "preview|new|install, stack select|init, config set"),
        otherwise=does.INFRASTRUCTURE,
        valued="-s --stack -C --cwd",
        helps=True,
    ),
    "cdk cdktf sam serverless sls sst amplify copilot chalice skaffold tilt kustomize": Rules(
        (does.READS, "ls|list|version|info|logs|status|doctor"),
        (
            does.BUILDS,
            "build|synth|diff|validate|init|package|local|print|render|fmt|offline|edit, invoke local",
        ),
        otherwise=does.DEPLOYS,
        helps=True,
    ),
    "ansible ansible-playbook ansible-pull": Rules(
        (does.WORKS, "--syntax-check|--list-hosts|--list-tasks|--check|-C, -m=ping|setup"),
        otherwise=does.INFRASTRUCTURE,
        valued="-m -a -i -e -l",
    ),
    "argocd argo flux istioctl linkerd eksctl kops kubeadm k3s talosctl velero nomad consul etcdctl rancher"
    " kn tkn cilium calicoctl ceph rbd salt salt-call knife puppet chef-client juju": Rules(
        (does.REVEALS, "~kubeconfig|token|*password|*secret*"),
        (does.INFRASTRUCTURE, "~delete|del|rm|destroy|reset|purge|put|set|ssh|exec|apply|sync|stop|run"),
        (does.READS, f"{_LOOKS}|members|analyze|proxy-status|health|df, * {_LOOKS}|health|services|nodes"),
        otherwise=does.INFRASTRUCTURE,
        valued="-n --namespace --context --endpoints",
        helps=True,
    ),
    "packer": Rules((does.WORKS, "validate|fmt|init|inspect|version"), otherwise=does.INFRASTRUCTURE),
    "stern kubetail": does.READS,
    "kubectx kubens": Rules((does.READS, "$ !-d|-u"), otherwise=does.CONFIGURES),
}
