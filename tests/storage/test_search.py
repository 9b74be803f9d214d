"""Searching whole calls, with and without the index."""

import asyncio
import random
from urllib.parse import quote

import pytest
from sqlalchemy import update

from bot.requests import indexing
from storage import listing, search
from storage.tables import submissions

pytestmark = pytest.mark.on_both_databases

WORDS = [
    "git",
    "push",
    "-f",
    "config/billing.yaml",
    "退款",
    "订单号",
    "Straße",
    "100%",
    "a_b",
    'say "hi"',
    "c:\\x",
    "é",
]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(search, "SEGMENT_SIZE", 16)
    monkeypatch.setattr(search, "MAX_UNINDEXED", 4)
    monkeypatch.setattr(indexing, "INTERVAL", 3600)


async def index(nodgate):
    await indexing.Indexer(nodgate.app).catch_up()


async def found(nodgate, text, who="ana", more=""):
    numbers, cursor = [], ""
    while cursor is not None:
        path = f"/v1/requests?limit=7&q={quote(text)}{more}{cursor and f'&cursor={cursor}'}"
        page = await nodgate.call("GET", path, who=who)
        numbers += [item["number"] for item in page["items"]]
        cursor = page["next_cursor"]
    return numbers


def candidates(nodgate, text):
    return nodgate.app.db.read_now(
        lambda tx: list(search.candidates(tx, text, range(1, search.latest_request(tx) + 1)))
    )


async def test_a_search_finds_exactly_the_calls_that_hold_the_text(nodgate, monkeypatch):
    await nodgate.start()
    chance, texts = random.Random(1), {}
    for n in range(1, 43):
        words = chance.sample(WORDS, 4)
        await nodgate.ask(
            tool=f"t{n % 2}", arguments={"k": [{"v": chance.choice([" ", "\n", "\t "]).join(words)}]}
        )
        texts[n] = " ".join(words).casefold()
        if n == 38:
            await index(nodgate)
    monkeypatch.setattr(listing, "BATCH_SIZE", 3)
    monkeypatch.setattr(listing, "MAX_SEARCHED", 9)
    pieces = [
        text[at : at + chance.randint(4, 12)]
        for text in list(texts.values())[::4]
        for at in [chance.randrange(5)]
    ]

    for query in [*WORDS, *pieces, "款", "STRASSE", "%", "LLING.Y", "absent"]:
        wanted = [n for n in reversed(texts) if query.casefold().strip() in texts[n]]
        assert await found(nodgate, query) == wanted, query
    wanted = [n for n in reversed(texts) if "git" in texts[n] and n % 2]
    assert await found(nodgate, "git", more="&tool=t1") == wanted
    assert candidates(nodgate, "absent") == [42, 41, 40, 39]


async def test_every_part_of_a_long_call_is_searched_but_no_secret_and_nothing_hidden(nodgate):
    await nodgate.start(
        {"rules": [{"tool": "refund", "approvers": ["dee"]}]}, agents={"other": {"approvers": ["ana"]}}
    )
    secret = "ghp_" + "a1B2c3" * 6
    content = " ".join(f"line{n}" for n in range(30_000))
    await nodgate.ask(
        tool="Write", arguments={"content": f"{content} {secret} the-end"}, agent_reasoning="Tidy up"
    )
    await nodgate.ask(tool="refund", arguments={"amount": 4800.5, "note": "the-end"}, cwd="/srv/shop")
    await nodgate.ask("ls the-end", who="other")
    await index(nodgate)

    for text, numbers in {
        "line29999": [1],
        "tidy": [1],
        "4800.5": [2],
        "amount": [2],
        "/shop": [2],
        secret[4:20]: [],
    }.items():
        assert await found(nodgate, text) == numbers, text
    assert [await found(nodgate, "the-end", who) for who in ("ben", "dee", "other")] == [[1], [2], [3]]
    assert (await nodgate.call("GET", f"/v1/requests?q={'x' * 501}")).code == "invalid_filter"


async def test_the_index_follows_a_call_that_is_rewritten_even_while_it_is_built(nodgate):
    await nodgate.start()
    await asyncio.gather(*(nodgate.ask("ls before") for _ in range(5)))
    await index(nodgate)
    db = nodgate.app.db
    stale = db.read_now(lambda tx: search.build(tx, 0))

    def rewrite(tx):
        text = '{"tool": "Bash", "arguments": {"command": "ls after"}}'
        tx.execute(update(submissions).where(submissions.c.request == 2).values(masked=text))
        search.forget(tx, [2])

    await db.write(rewrite)
    await db.write(lambda tx: search.save(tx, stale))

    assert await found(nodgate, "after") == [2]
    await index(nodgate)
    assert (candidates(nodgate, "after"), candidates(nodgate, "before")) == ([2], [5, 4, 3, 1])
    assert db.read_now(search.outdated) == []


async def test_indexing_waits_for_the_end_of_a_flood_unless_it_is_far_behind(nodgate, monkeypatch):
    monkeypatch.setattr(indexing, "FLOOD", 10)
    monkeypatch.setattr(indexing, "MAX_POSTPONED", 2)
    await nodgate.start()
    await asyncio.gather(*(nodgate.ask("ls") for _ in range(40)))
    indexer = indexing.Indexer(nodgate.app)

    await indexer.catch_up()
    assert nodgate.app.db.read_now(search.outdated) == [2, 1]
    await indexer.catch_up()
    assert nodgate.app.db.read_now(search.outdated) == []
