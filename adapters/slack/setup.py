"""The Slack app that a person has to make, and how they pair with it."""

import json
from urllib.parse import quote

from adapters.events import Sender
from adapters.interface import Invitation, Secret

BOT_TOKEN = Secret("SLACK_BOT_TOKEN", "bot token", r"xoxb-\S+")
APP_TOKEN = Secret("SLACK_APP_TOKEN", "app token", r"xapp-\S+")
COMMAND = "/approve"

ESSENTIAL_SCOPE = "chat:write"
# What is off without each of the others.
OPTIONAL_SCOPES = {
    "commands": f"the {COMMAND} command",
    "files:write": "files for long calls",
    "im:write": "files in direct messages",
    "im:history": "replies in direct messages",
    "channels:history": "replies in public channels",
    "groups:history": "replies in private channels",
    "usergroups:read": "user groups",
    "users:read": "approvers from the organisation's other workspaces",
}
SCOPES = (ESSENTIAL_SCOPE, *OPTIONAL_SCOPES)

MANIFEST = {
    "display_information": {"name": "nodgate", "description": "Asks you before an AI agent acts"},
    "features": {
        "bot_user": {"display_name": "nodgate"},
        "app_home": {
            "home_tab_enabled": True,
            "messages_tab_enabled": True,
            "messages_tab_read_only_enabled": False,
        },
        "slash_commands": [
            {"command": COMMAND, "description": "List and decide requests", "usage_hint": "list | 42 | help"}
        ],
    },
    "oauth_config": {"scopes": {"bot": SCOPES}},
    "settings": {
        "socket_mode_enabled": True,
        "interactivity": {"is_enabled": True},
        "event_subscriptions": {
            "bot_events": ["app_home_opened", "message.channels", "message.groups", "message.im"]
        },
    },
}


def setup_steps() -> list[str]:
    manifest = json.dumps(MANIFEST, separators=(",", ":"))
    return [
        'Open the long link below, pick your workspace and press "Create". The link fills in the app.',
        'Under "Install App", install it. The "Bot User OAuth Token" (xoxb-…) is the bot token.',
        'Under "Basic Information", "App-Level Tokens", generate a token with the scope connections:write. '
        "That (xapp-…) is the app token.\n\n"
        f"https://api.slack.com/apps?new_app=1&manifest_json={quote(manifest, safe='')}",
    ]


def invitation(bot: Sender, code: str) -> Invitation:
    return Invitation(
        f"For cards in a channel, type `/invite @{bot.name}` there and then `{COMMAND} start {code}`. "
        "Otherwise type only the second, in a direct message."
    )
