"""What an unknown tool's name admits to. A name can raise its risk to high, and never lowers it."""

import re
from functools import lru_cache
from typing import NamedTuple

from bot.i18n import N_
from bot.risk.model import TOUCHES_NODGATE, Category, Risk
from bot.risk.tools.chinese import in_english
from bot.risk.tools.readonly import only_reads
from bot.risk.values import words_of


class Naming(NamedTuple):
    risk: Risk
    phrase: str
    categories: frozenset[Category]
    words: str  # of the server and the tool, joined by spaces
    reads: bool  # what the name claims; used only to keep a noun from being taken for a verb
    only_reads: bool  # it claims so beyond doubt
    sends: bool  # messages, to people


def _any(words: str) -> re.Pattern[str]:
    """Whole words; `_` stands for the gap between two of them."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b")


_MAX_NAME_LENGTH = 300
_READ_VERB = _any(
    """get list read search find describe show view fetch retrieve lookup count check preview estimate
    validate inspect summarize download watch quote status history logs?"""
)
_READ_LAST = re.compile(r"\b(?:get|list|search|describe|retrieve|status|history|logs|info|read)$")
_WRITE_VERB = _any(
    """create add set put update edit write save store send post make issue submit place execute run start
    trigger initiate process apply move rename copy replace append insert upsert cancel approve confirm
    capture and then or"""
)
_VERB_LAST = _any("create update set add get export rebuild restore stop start resize upgrade regenerate")
_TRIFLES = "label|reaction|tag|assignee|reviewer|star|filter|breakpoint|selection|highlight|console|cart"
_DESTROYS = _any(
    f"""delete del destroy (?<!drag_and_)(?<!browser_)drop(?!_down) purge wipe erase truncate terminate rm
    rmdir unlink shred prune nuke flush(?:all|db)? uninstall force_push empty_trash
    format_(?:disk|drive|volume|partition) rmtree [hx]del [sz]rem empty_(?:spam|folder|bucket)
    update_many rebase_branch overwrite expunge decommission deprovision teardown tear_down evict dispose
    deregister obliterate clean_?up forget discard trash void reinstall reimage expire_snapshots? recreate
    (?:remove|clear|reset)(?!(?:_[a-z]+)?_(?:{_TRIFLES}))"""
)
_PAYS = _any(
    """pay refund transfer(?!_to_[a-z_]*agent) withdraw charge purchase buy sell wire payout trade
    swap(?!_(?:face|faces|rows?|columns?|slides?|layers?|component|instance|colou?rs?)) settle disburse
    remit reimburse deposit donate stake unstake borrow repay lend liquidate redeem mint burn airdrop
    top_?up recharge cash_?out"""
)
_MONEY = _any(
    """payments? payouts? refunds transfers charges withdrawals? money funds trades invoices?
    (?:place|submit|market|limit)_orders? (?:send|sign|broadcast)_(?:raw_)?transaction
    send_(?:eth|ether|btc|bitcoin|sol|usd[ct]|tokens?|crypto|native|coins?|sats|assets?|nft|erc|tip|gift)
    settlements? disbursements? remittances? reimbursements? payroll credit_notes? chargebacks?
    gift_cards? ach sepa payees? beneficiary liquidity allowance write_contract
    (?:close|open)(?:_all)?_positions? exercise_options?
    (?:bridge|approve|wrap|unwrap|supply)_(?:tokens?|assets?|eth|erc|spending)
    (?:place|submit)_(?:bid|bet) (?:complete|confirm|submit)_checkout book_(?:flight|hotel)
    (?:place|submit)_[a-z]+_orders? (?:register|renew)_domain sign_typed_data complete_draft_order
    create_(?:addon|discount) (?:create|cancel|upgrade)_subscriptions? approve_(?:expenses?|bills?)"""
)
_BILLING = _any(
    """orders? subscriptions? disputes? transactions? bills? positions? coupons? credits? cards? convert send
    sign write api_request"""
)
_PAYMENT_SERVICE = _any(
    """stripe paypal square adyen braintree coinbase binance alpaca plaid wise bank banking wallet
    razorpay mollie paddle chargebee recurly cashfree paystack flutterwave mercadopago alipay wechatpay
    airwallex revolut mercury brex ramp kraken okx bybit ccxt robinhood ibkr zerodha kite broker brokerage
    trading dex defi evm solana ethereum xero quickbooks billing shopify woocommerce"""
)
_SECRETS = _any(
    """secrets?(?!_scanning) credentials? passwords? passwd keychain mnemonic kubeconfig decrypt
    (?:api|access|private|ssh|signing|deploy|account)_?keys?
    (?:access|auth|api|refresh|session|bearer)_tokens?
    (?:create|revoke|rotate|generate|issue)_(?:token|key)s? env(?:ironment)?_var(?:iable)?s? printenv
    connection_(?:strings?|uris?|urls?) (?:database|db)_ur[il] dsns? config_vars? app_?settings creds
    passphrase (?:get|fetch|read|show|reveal|export|regenerate|refresh|renew|roll|list)_(?:[a-z]+_)?token$
    get_env$
    (?:get|list|reveal|export|regenerate|roll)_(?:account_|storage_|service_|master_|anon_|client_)keys?
    (?:service_role|service_account|encryption|license|master)_keys?
    (?:oauth|id|personal|admin|app|bot)_tokens? (?:seed|recovery)_(?:phrase|codes?) export_wallet
    assume_role (?:magic|login|sign_in)_(?:link|url) (?:pre)?signed_urls? sas t?otp jwt
    (?:get|export|read)(?:_all)?_cookies regenerate_keys? key_?vault (?:export|download)_certificates?"""
)
_SECRET_SERVICE = _any(
    "(?<!obsidian_)vault onepassword password bitwarden secrets? secretsmanager doppler infisical"
)
_HOSTING = _any("railway render vercel netlify heroku fly coolify")
_VARIABLES = _any("variables? envs?")
_RELEASES = _any(
    """deploy redeploy publish unpublish release(?!_notes) rollback promote tweet
    merge_(?:pull|pr|merge|branch)"""
)
_RELEASE_NOUN = _any("deployments? releases")
_UPLOADS = _any("upload put_object make_public")
_MACHINES = "instance|server|service|container|vm|cluster|droplet|stack"
_OPERATES = _any(
    f"""restart reboot shutdown poweroff kill scale drain cordon provision failover
    (?:apply|run|complete)(?:_database)?_migrations? migrate upgrade_(?:pg|database|db|cluster)
    (?:stop|start|create|run|resize|modify|update|patch|restore|rebuild|power)(?:_[a-z]+)?_(?:{_MACHINES})s?
    (?:restore|revert|pause|suspend)(?:_[a-z]+)?_(?:database|db|snapshot|backup|project|branch|app)
    power_(?:off|cycle) detach_(?:volume|disk) maintenance_on apply_(?:manifest|yaml)
    (?:create|update|change|set)_(?:dns|firewall|security_group)"""
)
_INFRASTRUCTURE = _any("terraform tofu pulumi kubectl kubernetes k_s helm argocd")  # k8s loses its digit
_RECONFIGURES = _any("apply patch install upgrade up create update rollout sync exec")
_ACCESS = _any(
    """grant revoke sudo impersonate ban kick unlock disarm create_(?:db|database|iam|admin)_user
    create_access_list user_to_group set_claims? (?:update|set|change)_[a-z]+_visibility
    (?:disable|deactivate|suspend)_(?:user|account|mfa)
    (?:add|set|update|attach|assign|create|put|change)(?:_[a-z]+)?_(?:permissions?|roles?|policy|collaborator|admin|acl)"""
)
_DECIDES = _any("approve decide decision grant allow mode vault config")
_MESSAGES = _any("e?mail gmail messages? sms reply notify notification comment dm")
_SENDS = _any("send post forward invite share call chat")


def naming_of(server: str, tool: str) -> Naming:
    name = tool if len(tool) <= _MAX_NAME_LENGTH else f"{tool[:_MAX_NAME_LENGTH]} {tool[-_MAX_NAME_LENGTH:]}"
    return _naming_of(server[:_MAX_NAME_LENGTH], name)


@lru_cache(maxsize=2048)
def _naming_of(server: str, tool: str) -> Naming:
    if tool.startswith("mcp__") and not server:
        server, _, tool = tool[5:].rpartition("__")
    service, name = " ".join(words_of(server)), " ".join(words_of(in_english(tool)))
    first_read = _READ_VERB.search(name)
    claims_to_read = bool(first_read) and not _WRITE_VERB.search(name)
    # In `list_refunds` and `deploy_status` the alarming word is a noun. In `search_index_delete` it is not.
    reads = claims_to_read and not any(
        first_read
        and (verb.start() < first_read.start() or (verb.end() == len(name) and pattern is _DESTROYS))
        for pattern in (_DESTROYS, _PAYS, _RELEASES, _OPERATES, _ACCESS)
        if (verb := pattern.search(name)) and (pattern is _DESTROYS or not _READ_LAST.search(name))
    )
    words = f"{service} {name}".strip()
    # Some servers put the verb last, as in `droplet_rebuild`.
    *nouns, last = name.split() or [""]
    spellings = [name, f"{last} {nouns[-1]}"] if nouns and _VERB_LAST.fullmatch(last) else [name]
    meanings = (_meaning(service, spelling, words, reads) for spelling in spellings)
    risk, phrase, categories = max(meanings, key=lambda meaning: meaning[0])
    plainly_reads = risk is Risk.MEDIUM and only_reads(name)
    sends = not reads and not plainly_reads and bool(_MESSAGES.search(name) or _SENDS.search(name))
    return Naming(risk, phrase, frozenset(categories), words, reads, plainly_reads, sends)


def _meaning(service: str, name: str, words: str, reads: bool) -> tuple[Risk, str, tuple[Category, ...]]:
    holds_variables = _HOSTING.search(service) and _VARIABLES.search(name)
    if _SECRETS.search(name) or _SECRET_SERVICE.search(service) or holds_variables:
        return (
            Risk.HIGH,
            N_("touches credentials"),
            ("secret_read" if reads else "secret_write", "external_write"),
        )
    if not reads:
        is_bank = _PAYMENT_SERVICE.search(words)
        is_cluster = _INFRASTRUCTURE.search(words) and _RECONFIGURES.search(name)
        if _PAYS.search(name) or _MONEY.search(name) or (is_bank and _BILLING.search(name)):
            return Risk.HIGH, N_("moves money"), ("financial", "external_write")
        for found, phrase in (
            ("nodgate" in words and _DECIDES.search(name), TOUCHES_NODGATE),
            (_DESTROYS.search(name), N_("deletes data")),
            (_RELEASES.search(name) or _RELEASE_NOUN.search(name), N_("publishes or deploys")),
            (_OPERATES.search(name) or is_cluster, N_("changes infrastructure")),
            (_ACCESS.search(name), N_("changes accounts or permissions")),
            (_UPLOADS.search(name), N_("sends local data to another machine")),
        ):
            if found:
                return Risk.HIGH, phrase, ("external_write",)
        if is_bank:
            return Risk.MEDIUM, N_("is not a known tool"), ("financial", "external_write")
        if _MESSAGES.search(name):
            return Risk.MEDIUM, N_("sends a message"), ("external_write",)
    return Risk.MEDIUM, N_("is not a known tool"), ("external_write",)
