from tests.fakes.chat import eventually

CHOICES = [
    {"id": "now", "label": "Publish now", "approves": True},
    {"id": "later", "label": "❌ Cancel", "approves": True},
]


async def test_a_draft_is_revised_and_only_the_revision_can_be_approved(nodgate, chat, receiver):
    ana = chat.users[0]
    await nodgate.start({"webhook": receiver.url})

    def propose(text, **more):
        return nodgate.ask(
            tool="review", arguments={"draft": f"Dear all,\n{text}\nBye"}, choices=CHOICES, **more
        )

    first = await propose("We ship on Friday.")
    card = await chat.card(ana, "We ship on Friday.")
    assert list(card.buttons) == ["✅ Publish now", "✅ Cancel", "❌ Deny", "💬 Deny with reason"]
    await chat.give_reason(ana, card, "Say Monday")
    assert (await nodgate.ended(first))["decision"]["note"] == "Say Monday"

    second = await propose("We ship on Mondy.", supersedes=first["id"])
    stale = await chat.card(ana, "-We ship on Friday.\n+We ship on Mondy.")
    stale_button = stale.button("Publish now")
    await nodgate.restart()
    third = await propose("We ship on Monday.", supersedes=second["id"])
    await chat.tap(ana, stale, data=stale_button)
    assert [await nodgate.status(it) for it in (second, third)] == ["cancelled", "pending"]

    await chat.tap(ana, await chat.card(ana, "Changed since #2"), "Publish now")

    assert (await nodgate.details(third))["choice"] == "now"
    await eventually(lambda: [it for it in receiver.deliveries if it.json["data"]["choice"] == "now"])


async def test_a_decision_is_bound_to_its_digest_and_its_id(nodgate):
    await nodgate.start()
    asked = await nodgate.ask(tool="review", choices=["approved", "rejected"])
    digest = (await nodgate.details(asked))["digest"]

    assert (await nodgate.decide(asked, "approved", digest="0" * 64)).code == "stale_proposal"
    for _ in range(2):
        assert (await nodgate.decide(asked, "approved", digest=digest, decision_id="d1")).status == 200
    assert (await nodgate.decide(asked, "rejected", decision_id="d1")).code == "decision_conflict"
    assert (await nodgate.decide(asked, "rejected", decision_id="d2")).code == "already_terminal"
    assert (await nodgate.details(asked))["decision_id"] == "d1"


async def test_approve_is_not_enough_where_two_choices_approve(nodgate):
    await nodgate.start()
    asked = await nodgate.ask(tool="review", choices=CHOICES)
    assert (await nodgate.decide(asked)).code == "unknown_choice"
    assert (await nodgate.decide(asked, "deny"))["status"] == "denied"


async def test_a_reserved_or_repeated_choice_id_is_refused(nodgate):
    await nodgate.start()
    for choices in ([{"id": "deny", "label": "No", "approves": True}], [CHOICES[0], CHOICES[0]]):
        assert (await nodgate.ask(tool="review", choices=choices)).status == 400
