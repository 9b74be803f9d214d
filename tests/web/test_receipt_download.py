import json

from bot.audit import jws


async def test_an_ended_requests_page_offers_its_receipt_to_those_who_see_it(nodgate, visitor):
    await nodgate.start()
    asked, ana, stranger = await nodgate.ask(), await visitor(), await visitor("cy")
    assert "/requests/1/receipt" not in await ana.read("/requests/1")
    assert (await ana.get("/requests/1/receipt")).status == 409
    await ana.answer(asked)

    assert 'href="/requests/1/receipt"' in await ana.read("/requests/1")
    got, key = await ana.get("/requests/1/receipt"), await nodgate.call("GET", "/v1/receipt-key")

    assert got.headers["Content-Disposition"] == 'attachment; filename="1.jws"'
    [vote] = json.loads(jws.verify(got.text.encode(), key.text.encode()))["votes"]
    assert (vote["person"], vote["via"]) == ("ana", "inbox")
    assert (await stranger.get("/requests/1/receipt")).status == 404
