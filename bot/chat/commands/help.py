"""The commands in words, for `help` and for a platform's menu."""

from adapters import PLATFORMS
from adapters.content import Words, line
from bot.app import App
from bot.chat.commands.pagination import titled
from bot.chat.commands.parser import typed
from bot.config.model import Config
from bot.presentation.language import Gettext
from bot.presentation.post import Post
from storage.engine.transaction import Transaction
from storage.models import Message


def menu(_: Gettext, config: Config) -> dict[str, str]:
    absences = {"away": _("Let your deputies decide for you for a time"), "back": _("Take your say back")}
    return {
        "approve": _("List what is waiting, or approve by number"),
        "deny": _("Deny by number, with a reason if you wish"),
        "history": _("Show the latest decisions"),
        "grants": _("Show what is allowed ahead of time, and revoke it"),
        "mode": _("Set a conversation to auto, execute, manual or plan"),
        "pause": _("Deny all of an agent's new calls"),
        "resume": _("Let a paused agent go on"),
        "digest": _('Send the digest of the day, or with "week" the week\'s'),
        "status": _("Show how each agent stands, and any trouble"),
        **(absences if config.has_deputies else {}),
        "login": _("Get a link to the browser inbox, in private"),
        "help": _("Explain the commands"),
    }


def compose(tx: Transaction, app: App, message: Message, _: Gettext) -> Post:
    does, tool, reason, agent = menu(_, app.config), _("TOOL"), _("REASON"), _("AGENT")
    usage = {
        "approve list": _("List what is waiting"),
        "approve 42": _("Approve request #42"),
        f"approve {tool}": _("Show one tool's calls, to approve them with one tap"),
        "approve all": _("The same, for every tool"),
        f"deny 42 {reason}": does["deny"],
        "approve history": does["history"],
        "grants": does["grants"],
        "mode": does["mode"],
        "mode auto 8h": _("Let a conversation run all but high risk for 8 hours"),
        f"pause {agent}": does["pause"],
        f"resume {agent}": does["resume"],
        **{name: does[name] for name in ("digest", "status", "login")},
    }
    if (person := app.config.people.get(message.data["person"])) and person.deputies:
        usage |= {"away 5d": does["away"], "back": does["back"]}
    lines = [
        line(Words(typed(message.platform, words), "bold"), f" · {what}") for words, what in usage.items()
    ]
    if PLATFORMS[message.platform].capabilities.replies:
        lines += [line(), line(_("You can also reply to a card with yes or no."))]
    return Post(titled(_("I ask you before an AI agent acts."), lines))
