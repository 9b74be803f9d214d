"""nodgate itself, and the agents that it gates."""

from bot.risk.shell import effects as does
from bot.risk.shell.handlers.wrappers import Wrapper
from bot.risk.shell.rules import Programs, Rules, ungrantable

PROGRAMS: Programs = {
    "nodgate bot.cli": Rules(
        (does.READS, "check !--jsonl|--env-file"),
        (Wrapper("--timeout --reason", named=True), "run !--url|--token|--env-file"),
        (does.WORKS, "ask !--url|--token|--env-file"),
        otherwise=does.NODGATE,
        valued="--env-file",
    ),
    "claude codex gemini openclaw hermes cursor-agent opencode aider": Rules(
        (
            does.UNGATES,
            "--dangerously-skip-permissions|--dangerously-bypass-approvals-and-sandbox|--yolo|-y|--settings"
            "|--bare|--setting-sources|--permission-mode|--approval-mode|--ask-for-approval"
            "|--disable,config|hooks|plugin|plugins|extensions|approvals|mcp|gateway !~list|get|status|show",
        ),
        (does.SYSTEM, "update|upgrade|uninstall $"),
        otherwise=ungrantable(does.UNKNOWN),
    ),
}
