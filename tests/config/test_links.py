import pytest

from bot.config.errors import ConfigError
from bot.config.links import is_allowed
from bot.config.load import parse_config

PATTERNS = ("https://github.com/acme/*", "https://*.ci.example.com/*/runs/*", "http://jenkins:8080")


@pytest.mark.parametrize(
    "link",
    [
        "https://github.com/acme/shop/actions/runs/1?attempt=2#step:3",
        "HTTPS://GitHub.com/acme/shop/compare/v1...v2",
        "https://eu.ci.example.com/shop/runs/7",
        "http://jenkins:8080/?job=1",
    ],
)
def test_a_link_is_allowed_when_scheme_host_and_path_all_match(link):
    assert is_allowed(link, PATTERNS) and not is_allowed(link, ())


@pytest.mark.parametrize(
    "link",
    [
        "http://github.com/acme/shop",
        "https://github.com/acme-other/shop",
        "https://github.com/other?/acme/",
        "https://github.com:444/acme/shop",
        "https://github.com.other.example/acme/shop",
        "https://github.com@other.example/acme/shop",
        "https://me@github.com/acme/shop",
        "https://other.example/.ci.example.com/shop/runs/7",
        "https://other.example#.ci.example.com/shop/runs/7",
        "https://other.example\\.ci.example.com/shop/runs/7",
        "https://*.ci.example.com/shop/runs/7",
        "https://eu.ci.example.com/shop?/runs/7",
        "https://github.com/acme/../other",
        "https://github.com/acme/%2e%2E/other",
        "https://github.com/acme/x%2f%252e./other",
        "https://github.com/acme/.\t./other",
        "https://github.com/acme/shop?token=••••",
        "https://github.com/acme/shop\n",
        "https://github.com/acme/x|Click>",
        "https://gıthub.com/acme/shop",
        "https://github.com/acme/" + "x" * 500,
        "http://jenkins:8080/script",
        "javascript:alert(1)//https://github.com/acme/",
    ],
)
def test_a_link_that_only_looks_like_a_match_is_not(link):
    assert not is_allowed(link, PATTERNS)


@pytest.mark.parametrize(
    "pattern", ["*", "github.com/*", "https://*", "https://github.com*", "https://a@b.c/", "https://b.c/?a=*"]
)
def test_a_pattern_that_names_no_host_or_more_than_a_path_is_refused(pattern):
    with pytest.raises(ConfigError, match="line 3: `links` must be addresses such as"):
        parse_config(f"people: {{ana: {{}}}}\nagents:\n  ci: {{approvers: [ana], links: ['{pattern}']}}")
