"""Says where a request stands."""

from bot.access.permissions import approvals_of, approvers_of, disagree
from bot.app import App
from bot.presentation.language import Gettext
from bot.presentation.text import display_name
from storage.models import Request


def outcome(_: Gettext, app: App, request: Request) -> str:
    """One short line, in our own words alone."""
    who = display_name(request.decided_by or "")
    match request.status:
        case "pending" if disagree(request):
            voters = _names([vote.person for vote in request.votes])
            words = _("{who} chose differently. {n} must agree on one choice")
            return "⏳ " + words.format(who=voters, n=approvers_of(app.config, request).quorum)
        case "pending":
            approved = approvals_of(app, request)
            missing = max(approvers_of(app.config, request).quorum - len(approved), 1)
            if not approved:
                return (
                    "⏳ " + _("Needs {n} approvals").format(n=missing)
                    if missing > 1
                    else "⏳ " + _("Waiting")
                )
            return "⏳ " + _("Approved so far: {who}. {n} more needed").format(
                who=_names(approved), n=missing
            )
        case "approved" if not request.asked:
            return "✅ " + _("Allowed automatically")
        case "approved" if request.cause != "person":
            return "✅ " + _("Approved by {who}, with another request").format(who=who)
        case "approved":
            agreed = [vote.person for vote in request.votes if vote.choice == request.votes[-1].choice]
            return "✅ " + _("Approved by {who}").format(who=_names(agreed))
        case "denied":
            return "❌ " + (
                _("Denied by {who}").format(who=who) if request.asked else _("Denied automatically")
            )
        case "expired":
            return "⌛ " + _("Expired")
        case "cancelled" if request.cause == "superseded":
            return "🚫 " + _("Cancelled: a revision took its place")
        case "cancelled":
            return "🚫 " + _("Cancelled")


def execution_status(_: Gettext, request: Request) -> str | None:
    if request.outcome:
        return _("the call succeeded") if request.outcome == "succeeded" else _("the call failed")
    return _("the agent was told") if request.told_at else None


def _names(people: list[str]) -> str:
    return ", ".join(map(display_name, people[:6])) + ("…" if len(people) > 6 else "")
