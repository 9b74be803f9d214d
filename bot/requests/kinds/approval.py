"""May this call run? The other kinds start from this one, and change what differs."""

from bot.access import quorum
from bot.access.actors import Actor
from bot.app import App
from bot.config.model import Agent, Config
from bot.errors import ClientError, invalid
from bot.i18n import N_
from bot.policy import Evaluation, evaluate
from bot.risk.model import Call
from storage.engine.transaction import Transaction
from storage.models import AnyStatus, Choice, Request, Terms


class Approval:
    name = "approval"
    approve_label = N_("Approve")
    reply_asks_for_changes = False  # whether a reply in the person's own words denies it with those words
    typed_choice = "deny"  # what a person chooses by sending words of their own
    is_agents_work = True  # whether an agent asked, and so gets a webhook and is bound by the policy
    is_tool_call = True  # whether it counts in totals, and the protocol's routes know it

    def evaluate(self, config: Config, agent: Agent, call: Call) -> Evaluation:
        return evaluate(call, agent)

    def complete(self, terms: Terms, shown: Call) -> Terms:
        """Adds what only this kind records, from the call as people see it."""
        return terms

    def choice(self, request: Request, name: str, person: str, note: str | None) -> Choice | ClientError:
        """What a person means by this name."""
        declared = request.terms.choices
        if choice := next((it for it in declared if it.id == name), None):
            return choice
        if name == "deny" or (name == "approve" and not declared):
            return Choice(name, name, name == "approve")
        approving = [it for it in declared if it.approves]
        if name == "approve" and len(approving) == 1:
            return approving[0]
        names = [it.id for it in declared] or ["approve"]
        return invalid(f"Choose one of: {', '.join(dict.fromkeys([*names, 'deny']))}.", "unknown_choice")

    def ending(self, app: App, request: Request, choice: Choice) -> AnyStatus | None:
        """How the latest vote ends the request, or None if it goes on waiting."""
        if not choice.approves:
            return "denied"
        is_met = request.terms.quorum == 1 or not quorum.count(app, request, choice.id).missing
        return "approved" if is_met else None

    def needs_own_card(self, request: Request) -> bool:
        """Whether approving does more than let the call run, so that it cannot be done from a list."""
        return bool(request.terms.choices or request.terms.grants_on_approve)

    def effect(self, config: Config, request: Request) -> str | None:
        """The sentence on the card that says what else an approval does."""
        return None

    def is_spent_by_approval(self, config: Config, request: Request) -> bool:
        """Whether nodgate itself acts on the approval, leaving nothing for the agent to consume."""
        return False

    def ended(self, tx: Transaction, app: App, request: Request, actor: Actor | None) -> None:
        """Runs when a pending request ends. The actor is the person who decided it, if one did."""
