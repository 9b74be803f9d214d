import pytest

from storage import messages
from storage.models import Message, Priority

pytestmark = pytest.mark.on_both_databases
CHAT = messages.ChatQueue("telegram", ["deployer", "other"], "42")


@pytest.fixture
def queue(db):
    """Queues a card that has waited and has left so many seconds."""

    def queue(key, waited, left, agent="deployer", priority=Priority.CARD):
        def add(tx):
            place = "telegram", agent, "42", None, "ops"
            at = tx.now - waited
            messages.add(tx, Message(key, "card", *place, 1, {}, at, priority, tx.now + left, due_at=at))

        db.write_now(add)

    return queue


def next_cards(db, full_channels=()):
    return {card.key for card in db.read_now(lambda tx: messages.next_cards(tx, CHAT, full_channels))}


async def test_each_agent_offers_its_most_urgent_card(db, queue):
    queue("soon", 0, 300), queue("later", 0, 900)
    queue("its own", 0, 300, "other"), queue("high", 0, 900, "other", Priority.HIGH_RISK)
    assert (next_cards(db), next_cards(db, ["ops"])) == ({"soon", "high"}, set())


async def test_a_card_that_leaves_time_to_answer_goes_before_one_that_does_not(db, queue):
    queue("nearly over", 270, 30), queue("hurried", 240, 60)
    assert next_cards(db) == {"hurried"}
    queue("in time", 10, 290)
    assert next_cards(db) == {"in time"}


async def test_a_card_that_has_waited_too_long_is_skipped_but_a_short_timeout_is_not(db, queue):
    queue("too late", 292, 8)
    assert next_cards(db) == set()
    queue("short", 0, 9)
    assert next_cards(db) == {"short"}
