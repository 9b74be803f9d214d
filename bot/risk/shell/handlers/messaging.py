"""What reaches other people: payments, messages and releases."""

from bot.risk.shell import effects as does
from bot.risk.shell.rules import Programs, Rules

PROGRAMS: Programs = {
    "stripe paypal square braintree": Rules(
        (does.REVEALS, "config"),
        (does.READS, "version|status|get|logs, * list|retrieve|search"),
        (does.CONNECTS, "listen|trigger !--live"),
        otherwise=does.PAYS,
        helps=True,
    ),
    "cast solana spl-token bitcoin-cli litecoin-cli electrum lncli lightning-cli monero-wallet-cli near sui"
    " aptos cardano-cli gaiad": Rules(
        (does.REVEALS, "dump*|getseed|getprivatekeys, wallet private-key|decrypt-keystore"),
        (
            does.READS,
            "balance|call|block*|tx|receipt|chain-id|gas-price|code|storage|nonce|address|account*|get*|list*"
            "|walletbalance|to-*|from-*|sig|keccak|abi-*|estimate|view|query|version",
        ),
        otherwise=does.PAYS,
    ),
    "forge hardhat truffle anchor": Rules(
        (does.PAYS, "--broadcast, create|deploy|migrate, --network=*mainnet*"), otherwise=does.BUILDS
    ),
    "mail mailx sendmail mutt neomutt msmtp ssmtp swaks sendemail s-nail twilio slack slackcat signal-cli"
    " telegram-send ntfy apprise toot twurl wall himalaya": does.MESSAGES,
    "twine": Rules((does.BUILDS, "check"), otherwise=does.PUBLISHES),
    "semantic-release release-it np gh-pages fastlane jreleaser butler": Rules(
        (does.BUILDS, "--dry-run, test|tests|scan|lanes"), otherwise=does.PUBLISHES
    ),
    "huggingface-cli hf kaggle wandb dvc ollama": Rules(
        (does.READS, "list|ls|ps|show|whoami|status|version"),
        (does.PUBLISHES, "upload*|push|sync, * create|submit"),
        (does.DELETES, "gc|destroy, * delete"),
        (does.SETS_SECRET, "login|auth"),
    ),
}
