"""A request's card. It has the same content on every platform."""

from collections.abc import Iterator, Sequence

from adapters import PLATFORMS
from adapters.content import Block, Button, Card, Code, File, Line, Mention, Moment, Quoted, Span, Words, line
from bot.access.permissions import approvers_of, waiting_for
from bot.app import App
from bot.config.model import Config
from bot.i18n import N_
from bot.presentation import layout
from bot.presentation.actions import actions, grant_covers, grant_needs_a_line, lists_choices
from bot.presentation.language import Gettext
from bot.presentation.post import Post, button
from bot.presentation.status import execution_status, outcome
from bot.presentation.text import badge, duration, joined, mention, plain, quoted
from bot.requests.redaction import masked_body
from bot.requests.submission import call_of
from bot.risk.assessment import is_elevated
from bot.risk.model import Call
from storage import requests
from storage.engine.transaction import Transaction
from storage.models import Message, Request

MAX_CALL_LENGTH = 6000  # no platform shows more, so do not ask it
MAX_PLACE_LENGTH = 150
MAX_MENTIONS = 6
SAID_ELSEWHERE = ("runs with elevated rights", "is a plan", "runs a declared flow")

# As much as a card's last lines and buttons can ever take. With room for this, every later edit fits too.
_ROOM = (line(Quoted("界" * 420), *joined([Mention("1" * 12, "someone")] * (MAX_MENTIONS + 2))),)
_ROOM_BUTTONS = ((Button("界" * 20, "x" * 28),) * 3,) * 2


def card(tx: Transaction, app: App, message: Message, _: Gettext) -> Post | None:
    request = requests.get(tx, message.request or 0)
    if request is None or (request.status != "pending" and message.message_id is None):
        return None
    body = masked_body(tx, request)
    call = call_of(body)
    summary = f"{heading(_, request)} · {quoted(request.terms.summary or request.tool).text}"
    head = [line(Words(heading(_, request), "bold")), subject(_, request, call)]
    shown = whole_call(tx, app, request, call, _)
    notes = list(explanation(_, request, call, body.get("agent_reasoning")))
    rows = actions(_, app, request)
    buttons = tuple(tuple(button(message, *action) for action in row) for row in rows)
    room_buttons = _ROOM_BUTTONS * (3 if request.terms.choices else 1)

    def fits(*blocks: Block) -> bool:
        return PLATFORMS[message.platform].fits(Card(summary, (*head, *blocks, *_ROOM), room_buttons[:5]))

    files: tuple[File, ...] = ()
    text = plain(shown)
    if len(text) > MAX_CALL_LENGTH or not fits(*shown, *notes):
        files = (File(f"request-{request.number}.txt", f"{plain([*head, *shown, *notes])}\n".encode()),)
        notice = line(
            Words("📎 " + _("This is only the start. The whole call is in the file above."), "italic")
        )
        excerpts: list[list[Block]] = [[Code(text[:size] + "…"), notice] for size in (1200, 500, 150)]
        shown = next((excerpt for excerpt in excerpts if fits(*excerpt, *notes)), [notice])
        if not fits(*shown, *notes):
            notes = []
    blocks = (*head, *shown, *notes, *_state(_, app, request, message))
    return Post(Card(summary, blocks, buttons), files, request.deadline_at if request.unattended else 0)


def heading(_: Gettext, request: Request) -> str:
    return f"{badge(_, request.risk)} · {request.agent} · #{request.number}"


def subject(_: Gettext, request: Request, call: Call) -> Line:
    if request.flow:
        return line(_("Flow"), " · ", quoted(request.terms.summary or request.flow))
    server: list[Span] = [layout.inline(request.server), Words(" › ")] if request.server else []
    return line(layout.title(_, call), " · ", *server, layout.inline(request.tool))


def whole_call(tx: Transaction, app: App, request: Request, call: Call, _: Gettext) -> list[Block]:
    agent = app.config.agents.get(request.agent)
    blocks = layout.lay_out(_, call, agent.workspace if agent else None)
    if (cwd := call.context.get("cwd")) and quoted(cwd, MAX_PLACE_LENGTH).text != cwd:
        blocks += layout.fields({"cwd": cwd})
    if lists_choices(request):
        for number, choice in enumerate(request.terms.choices, 1):
            blocks.append(
                line(f"{'✅' if choice.approves else '❌'} {number}. ", layout.inline(choice.label))
            )
    if request.terms.supersedes and (old := requests.get(tx, request.terms.supersedes)):
        # Those who see the revision need not be those who could see the old call.
        if (old.terms.channels, old.terms.approvers) == (request.terms.channels, request.terms.approvers):
            blocks.append(line(Words(_("Changed since #{number}:").format(number=old.number), "bold")))
            blocks.append(layout.changes(_, call_of(masked_body(tx, old)), call))
        else:
            blocks.append(line(_("Replaces #{number}.").format(number=old.number)))
    return blocks


def explanation(_: Gettext, request: Request, call: Call, reasoning: str | None) -> Iterator[Line]:
    """Why it asks, and where it came from."""
    terms, context = request.terms, call.context
    if is_elevated(call):
        yield line(Words("⚠️ " + _("Runs with elevated rights"), "bold"))
    if why := reasons(_, request):
        yield line(_("Why:"), " ", *why)
    if terms.personal:
        yield line("🔎 " + _("Personal data: {kinds}").format(kinds=", ".join(map(_, terms.personal))))
    if terms.message:
        yield line("📌 ", quoted(terms.message, 400))
    if reasoning:
        yield line(_("Agent says:"), " ", quoted(reasoning, 500))
    origin: list[list[Span]] = []
    if context.get("cwd"):
        origin.append([Words(_("In") + " "), quoted(context["cwd"], MAX_PLACE_LENGTH)])
    if context.get("path"):
        origin.append([Words(_("via") + " "), quoted(" > ".join(context["path"]), MAX_PLACE_LENGTH)])
    if request.requester:
        origin.append([Words(_("for {person}").format(person=request.requester))])
    if request.unattended:
        origin.append([Words(_("unattended"))])
    if origin:
        yield line(*[span for part in origin for span in (Words(" · "), *part)][1:])
    if terms.plan and terms.quorum == 1 and not request.session:
        yield line(
            _("Once approved, all its calls that name no conversation run for an hour, except high risk.")
        )
    elif terms.plan and terms.quorum == 1:
        yield line(_("Once approved, this conversation runs all but high risk for an hour."))
    if terms.coverable and terms.scopes and grant_needs_a_line(_, request):
        lead = (
            _("Approving also allows, for {time}:") if terms.grants_on_approve else _("To allow for {time}:")
        )
        yield line(lead.format(time=duration(_, terms.lasts)), " ", layout.inline(grant_covers(_, request)))


def reasons(_: Gettext, request: Request) -> list[Span]:
    """Those that the card does not say elsewhere. Low risk explains nothing, so then it is the settings."""
    found = [reason for reason in request.terms.reasons[:4] if reason[0] not in SAID_ELSEWHERE]
    if request.asked and request.risk == "low":
        found = [(N_("a person's answer was asked for, by the agent or its settings"), "")]
    spans: list[Span] = []
    for phrase, about in found:
        spans += [Words("; "), Words(_(phrase))]
        if about:
            spans += [Words(": "), quoted(about, 80)]
    return spans[1:]


def waiting_for_line(_: Gettext, config: Config, request: Request, platform: str) -> Line:
    names = waiting_for(config, request)
    mentions = joined(mention(config, platform, name) for name in names[:MAX_MENTIONS])
    return line(_("Waiting for:"), " ", *mentions, *(["…"] if len(names) > MAX_MENTIONS else []))


def expiry(_: Gettext, request: Request, now: float) -> Line:
    left = _("in {time}").format(time=duration(_, request.deadline_at - now))
    return line(_("expires"), " ", Moment(request.deadline_at, left))


def _state(_: Gettext, app: App, request: Request, message: Message) -> Sequence[Line]:
    config = app.config
    if request.status == "pending":
        approvers, quorum = approvers_of(config, request)
        lines = [expiry(_, request, app.clock.now())]
        if quorum > 1:
            lines.append(line(Words(outcome(_, app, request), "bold")))
        if quorum > 1 or request.stepped_at or request.terms.approvers or set(approvers) & set(config.groups):
            lines.append(waiting_for_line(_, config, request, message.platform))
        return lines
    ending: list[Span] = [Words(outcome(_, app, request), "bold")]
    vote = request.deciding_vote
    if chosen := next((it for it in request.terms.choices if vote and it.id == vote.choice), None):
        ending += [Words(" · "), quoted(chosen.label, 60)]
    if request.decided_by and request.note:
        ending += [Words(": "), quoted(request.note, 200)]
    if after := execution_status(_, request):
        ending.append(Words(f" · {after}"))
    return [line(*ending)]
