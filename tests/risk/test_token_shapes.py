"""Each value is made up when the test runs. `<a20>` stands for twenty characters of the alphabet `a`."""

import random
import re
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

import pytest

from bot.risk.masking import MASK, Masker

ALPHABETS = {
    "a": ascii_letters + digits,
    "u": ascii_letters + digits + "_-",
    "b": ascii_letters + digits + "+/",
    "h": "0123456789abcdef",
    "l": ascii_lowercase + digits,
    "C": ascii_uppercase + digits,
    "d": digits,
}
UUID = "<h8>-<h4>-<h4>-<h4>-<h12>"
SHAPES = {
    "1Password": "ops_eyJ<b250>",
    "Adobe": "p8e-<a32>",
    "Airtable": "pat<a14>.<h64>",
    "Aiven": "AVNS_<a19>",
    "Alibaba": "LTAI<a20>",
    "Anthropic": "sk-ant-api03-<u93>AA",
    "Apify": "apify_api_<a36>",
    "Artifactory": "AKCp<a69>",
    "Asana": "2/<d16>/<d16>:<h32>",
    "Atlassian": "ATATT3<u180>=<C8>",
    "AWS": "AKIA<C16>",
    "Azure storage": "<a76>+ASt<a6>==",
    "Bedrock": "ABSK<b120>",
    "Braintree": "access_token$production$<l16>$<h32>",
    "Brevo": "xkeysib-<h64>-<a16>",
    "Buildkite": "bkua_<h40>",
    "CircleCI": "CCIPAT_<a22>_<h40>",
    "Clojars": "CLOJARS_<h60>",
    "Contentful": "CFPAT-<u43>",
    "crates.io": "cio<a32>",
    "Databricks": "dapi<h32>-2",
    "DigitalOcean": "dop_v1_<h64>",
    "Docker": "dckr_pat_<u27>",
    "Doppler": "dp.st.prd.<a43>",
    "Dropbox": "sl.<u135>",
    "Duffel": "duffel_live_<u43>",
    "Dynatrace": "dt0c01.<C24>.<C64>",
    "EasyPost": "EZAK<l54>",
    "ElevenLabs": "sk_<h48>",
    "Entra": "<a3>8Q~<u34>",
    "Facebook": "EAAG<a150>",
    "Figma": "figd_<u40>",
    "Firecrawl": "fc-<h32>",
    "Flutterwave": "FLWSECK_TEST-<h32>-X",
    "Fly.io": "fm2_<b120>",
    "GitHub": "github_pat_<a22>_<a59>",
    "GitLab": "glpat-<u27>.01.<l9>",
    "Google": "1//0<u100>",
    "Grafana": "glc_<b80>==",
    "Harness": "pat.<u22>.<h24>.<a20>",
    "Heroku": "HRKU-AA<u58>",
    "HubSpot": f"pat-na1-{UUID}",
    "LaunchDarkly": f"api-{UUID}",
    "Linear": "lin_api_<a40>",
    "Mailchimp": "<h32>-us14",
    "Mailgun": "key-<h32>",
    "Mapbox": "sk.eyJ<u60>.<u22>",
    "Matrix": "syt_<a8>_<a20>_<a6>",
    "Netlify": "nfp_<a36>",
    "New Relic": "NRAK-<C27>",
    "Notion": "secret_<a43>",
    "NuGet": "oy2<l43>",
    "OpenShift": "sha256~<u43>",
    "PlanetScale": "pscale_tkn_<u43>",
    "Plaid": f"access-production-{UUID}",
    "Postman": "PMAK-<h24>-<h34>",
    "Pulumi": "pul-<h40>",
    "Resend": "re_<a8>_<a24>",
    "RubyGems": "rubygems_<h48>",
    "Sentry": "sntrys_eyJ<b100>_<b43>",
    "Shippo": "shippo_live_<h40>",
    "Sonar": "squ_<h40>",
    "Square": "EAAA<u60>",
    "Tencent": "AKID<a32>",
    "Terraform": "<a14>.atlasv1.<a67>",
    "Twilio": "SK<h32>",
    "X": "A" * 21 + "<a80>%3D<a10>",
    "Zoho": "1000.<h32>.<h32>",
    "a vendor that is not listed": "acme_live_<a40>",
}


@pytest.mark.parametrize("vendor", SHAPES)
def test_a_vendors_token_is_masked_whole_with_nothing_to_name_it(vendor):
    chance = random.Random(vendor)
    for _ in range(30):
        token = re.sub(
            r"<(\w)(\d+)>", lambda it: "".join(chance.choices(ALPHABETS[it[1]], k=int(it[2]))), SHAPES[vendor]
        )
        assert Masker().text(f"try {token} now") == f"try {MASK} now"
