async def test_the_inbox_leads_with_the_title_and_links_only_while_the_config_allows(nodgate, visitor):
    rules = [{"tool": "refund", "title": "Refund to {to}"}]
    await nodgate.start({"links": ["https://github.com/acme/*"], "rules": rules})
    await nodgate.ask(tool="refund", arguments={"to": "<b>Maria"}, link="https://github.com/acme/shop?a=1&b")
    ana = await visitor()

    page = await ana.read("/")

    assert '<h2 id="about-1"><bdi>Refund to &lt;b&gt;Maria</bdi></h2>' in page
    assert (
        '<a href="https://github.com/acme/shop?a=1&amp;b" target="_blank" rel="noopener noreferrer">' in page
    )
    assert "Refund to &lt;b&gt;Maria" in await ana.read("/history")
    await nodgate.reconfigure({"rules": rules})
    page = await ana.read("/")
    assert "<bdi>https://github.com/acme/shop" in page and 'href="https://github.com' not in page
