# What reaches other people: payments, messages and releases.

stripe:
  also: paypal square braintree
  rules:
    - reveals: config
    - reads: version|status|get|logs, * list|retrieve|search
    - connects: listen|trigger !--live
  otherwise: pays
  helps: true
  flags: --limit= --customer= --status= --query= --live

cast:
  also: >-
    solana spl-token bitcoin-cli litecoin-cli electrum lncli lightning-cli monero-wallet-cli near sui aptos
    cardano-cli gaiad
  rules:
    - reveals: dump*|getseed|getprivatekeys, wallet private-key|decrypt-keystore
    - reads: >-
        balance|call|block*|tx|receipt|chain-id|gas-price|code|storage|nonce|address|account*|get*|list*|
        walletbalance|to-*|from-*|sig|keccak|abi-*|estimate|view|query|version
  otherwise: pays
  flags: -u= --rpc-url= --url= --ether --json --block=

forge:
  also: hardhat truffle anchor
  rules:
    - pays: --broadcast, create|deploy|migrate, --network=*mainnet*
  otherwise: builds

mail:
  also: >-
    mailx sendmail mutt neomutt msmtp ssmtp swaks sendemail s-nail twilio slack slackcat signal-cli
    telegram-send ntfy apprise toot twurl wall himalaya
  otherwise: messages

twine:
  rules:
    - builds: check
  otherwise: publishes

semantic-release:
  also: release-it np gh-pages fastlane jreleaser butler
  rules:
    - builds: --dry-run, test|tests|scan|lanes
  otherwise: publishes

huggingface-cli:
  also: hf kaggle wandb dvc ollama
  rules:
    - reads: list|ls|ps|show|whoami|status|version
    - publishes: upload*|push|sync, * create|submit
    - deletes: gc|destroy, * delete
    - sets_secret: login|auth
  flags: --json
