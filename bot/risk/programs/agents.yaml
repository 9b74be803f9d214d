# nodgate itself, and the agents that it gates.

nodgate:
  also: bot.cli
  rules:
    - reads: check !--jsonl|--env-file
    - wrapper: run !--url|--token|--env-file
    - works: ask|notify !--url|--token|--env-file
  otherwise: nodgate
  handler: {named: true}
  flags: --json --agent= --cwd= --tool=
  value_flags: --env-file --timeout --reason

claude:
  also: codex gemini openclaw hermes cursor-agent opencode aider
  rules:
    - ungates: >-
        --dangerously-skip-permissions|--dangerously-bypass-approvals-and-sandbox|--yolo|-y|--settings|--bare|
        --setting-sources|--permission-mode|--approval-mode|--ask-for-approval|--disable,
        config|hooks|plugin|plugins|extensions|approvals|mcp|gateway !~list|get|status|show
    - system: update|upgrade|uninstall $
    - open_shell: $ !-p|--print|-v|-V|-h|-m|--message|--prompt
  otherwise: ungrantable unknown
