"""Schemathesis makes up calls from the document, both well-formed and not."""

import asyncio
import os
from collections import Counter

import requests
import schemathesis
from aiohttp import web
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from bot.delivery.webhooks import url_guard
from tests.fakes.receiver import Receiver

EXAMPLES = int(os.environ.get("GENERATED_CALLS", "12"))  # for each route and mode
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


class Echoing(Receiver):
    async def receive(self, request):
        return web.json_response({"challenge": (await request.json()).get("challenge")})


async def test_no_generated_call_makes_the_server_fail(nodgate, monkeypatch):
    async with Echoing() as receiver:
        # Every generated address is replaced below. Should one slip by, it is refused before any look-up.
        strays = []
        monkeypatch.setattr(
            url_guard,
            "problem_with",
            lambda url, _: None if url == receiver.url else strays.append(url) or "No.",
        )
        await nodgate.start(
            {"limits": {"minute": 10_000, "hour": 10_000}},
            flows={"vpn": {"approvers": ["ana"], "fields": {"user": {"type": "string"}}}},
            allow_webhooks=["127.0.0.1"],
        )
        tokens = {"agent": nodgate.token(), "person": nodgate.token("ana")}
        tokens["provisioner"] = nodgate.token("deployer", "provisioner")
        document = (await nodgate.call("GET", "/openapi.json")).json
        seen = await asyncio.to_thread(generate, document, nodgate.url, tokens, receiver.url)

    assert strays == []
    assert {kind for kind, status in seen if status < 300} == set(tokens)
    assert {status for _, status in seen} >= {200, 201, 204, 400, 404, 409}


def generate(document, url, tokens, receiver_url):
    seen = Counter()
    http = requests.Session()
    http.trust_env = False

    def real(path):
        """Something that exists, since a made-up name gets no further than 404."""

        def post(path, kind, body):
            return http.post(
                url + path, json=body, headers={"Authorization": f"Bearer {tokens[kind]}"}
            ).json()

        if path.startswith("/v1/instances"):
            return post("/v1/instances", "provisioner", {})["instance"]["id"]
        if path.startswith("/v1/flows"):
            return "vpn"
        if path.endswith("/withdraw"):
            text = post("/v1/flows/vpn/runs", "agent", {})["confirm_text"]
            return post("/v1/flows/vpn/runs", "agent", {"confirm_text": text})["id"]
        asks = path.endswith("/decision")  # a pending one would hold a long poll
        return post("/v1/requests", "agent", {"tool": "TodoRead", "arguments": {}, "context": {"ask": asks}})[
            "id"
        ]

    def exercise(operation, mode):
        kinds = [kind for way in operation.definition.raw["security"] for kind in way] or list(tokens)

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode), st.sampled_from(kinds), st.booleans())
        def call(case, kind, made_up):
            if isinstance(case.body, dict) and isinstance(case.body.get("delivery"), dict):
                case.body["delivery"]["url"] = receiver_url
            if not made_up:
                case.path_parameters = {name: real(operation.path) for name in case.path_parameters or ()}
            headers = {"Authorization": f"Bearer {tokens[kind]}"}
            response = case.call(base_url=url, session=http, headers=headers)
            seen[kind, response.status_code] += 1
            case.validate_response(response, checks=CHECKS)

        call()

    with http:
        for found in schemathesis.openapi.from_dict(document).get_all_operations():
            operation = found.ok()
            exercise(operation, GenerationMode.POSITIVE)
            if operation.body or operation.query:
                exercise(operation, GenerationMode.NEGATIVE)
    return seen
