import json
import shutil
import textwrap

import pytest
from jwcrypto import jwk, jws

from bot.audit import retention
from tests.chat.commands.conftest import talk  # noqa: F401
from tests.fakes.chat import eventually

PASSWORD = "tr0ub4dor-and-3"
SMALL = {"tool": "refund", "when": {"amount": {"at_most": 20}}, "risk": "low", "ask": "never"}
REFUNDS = {"tool": "refund", "approvers": ["ana", "ben"], "quorum": 2}
RULE_TEXT = "{tool: refund, approvers: [ana, ben], quorum: 2}"


def opened(receipt, key):
    """By another JOSE library than the one that signs."""
    key, token = jwk.JWK.from_json(key), jws.JWS()
    token.deserialize(receipt.strip(), key, alg="EdDSA")
    assert (token.jose_header["kid"], key.has_private) == (key.thumbprint(), False)
    return json.loads(token.payload, parse_float=str)


@pytest.fixture
def receipt(run):
    return lambda asked: opened(run("receipt", "export", asked.number).out, run("receipt", "key").out)


@pytest.fixture
async def refund(nodgate):
    """One that ana and ben have approved."""
    await nodgate.start({"rules": [SMALL, REFUNDS]})
    body = '{"tool": "refund", "arguments": {"amount": 840.10, "to": "玛丽\\u202e", "password": "%s"}}'
    asked = await nodgate.call("POST", "/v1/requests", (body % PASSWORD).encode())
    await nodgate.decide(asked, note="Checked the order")
    await nodgate.decide(asked, who="ben")
    return asked


@pytest.mark.on_both_databases
async def test_a_receipt_says_who_approved_what_under_the_rule_of_that_time(nodgate, refund, receipt, run):
    await nodgate.call("POST", f"/v1/requests/{refund['id']}/consume")
    details = await nodgate.details(refund)
    await nodgate.reconfigure({"rules": [{"tool": "refund", "approvers": ["cy"]}]})

    said = receipt(refund)

    assert said["call"]["arguments"] == {"amount": "840.10", "to": "玛丽\u202e", "password": "••••"}
    for name in ("id", "number", "agent", "digest", "status", "revision", "created_at", "decided_at"):
        assert said[name] == details[name]
    assert [{name: it[name] for name in ("person", "choice", "at")} for it in said["votes"]] == details[
        "votes"
    ]
    assert [(it["person"], it["note"]) for it in said["votes"]] == [
        ("ana", "Checked the order"),
        ("ben", None),
    ]
    assert (said["rule"]["text"], said["consumed_at"] >= said["decided_at"]) == (RULE_TEXT, True)
    assert run("audit", "verify", "--head", "{seq}:{hash}".format(**said["audit"])).code == 0


async def test_every_ending_has_a_receipt_and_a_waiting_request_has_none(nodgate, receipt, run, clock):
    await nodgate.start({"rules": [SMALL, {"tool": "drop", "deny": True}]})
    allowed, refused = (
        await nodgate.ask(tool="refund", arguments={"amount": 5}),
        await nodgate.ask(tool="drop"),
    )
    late = await nodgate.ask(timeout="1m")
    assert "only once it has ended" in run("receipt", "export", f"#{late.number}").err
    clock.advance(61)
    await nodgate.ended(late)

    found = [receipt(it) for it in (allowed, refused, late)]

    assert [(it["status"], it["votes"]) for it in found] == [
        ("approved", []),
        ("denied", []),
        ("expired", []),
    ]
    assert "at_most: 20" in found[0]["rule"]["text"]
    assert (found[1]["rule"]["text"], found[2]["rule"]) == ("{tool: drop, deny: true}", None)
    for unknown in ("99", "9" * 30, "x"):
        assert run("receipt", "export", unknown).err == "Error: There is no such request.\n"


@pytest.mark.parametrize(
    "rule, text",
    [
        ({"tool": "refund", "approvers": ["cy"]}, "{tool: refund, approvers: [cy]}"),
        ({"tool": "refund", "deny": True}, "{tool: refund, deny: true}"),
    ],
)
async def test_a_rule_that_changed_during_the_wait_is_given_beside_the_first(nodgate, receipt, rule, text):
    await nodgate.start({"rules": [{"tool": "refund", "approvers": ["ana"]}]})
    asked, first = await nodgate.ask(tool="refund"), nodgate.app.config.revision
    await nodgate.reconfigure({"rules": [rule]})
    await nodgate.decide(asked, who="cy")

    said = receipt(asked)

    assert (said["rule"]["text"], said["revision"]) == (text, nodgate.app.config.revision)
    then = said["asked_under"]
    assert (then["rule"]["text"], then["revision"]) == ("{tool: refund, approvers: [ana]}", first)


async def test_a_deputys_vote_names_whom_it_was_for(nodgate, telegram, talk, receipt):  # noqa: F811
    ana = {"telegram": telegram.users[0], "admin": True, "deputies": ["cy"]}
    await nodgate.start({"quorum": 2}, people={"ana": ana})
    await talk("ana").said("/away 5d")
    await eventually(lambda: nodgate.app.away)
    asked = await nodgate.ask()
    await nodgate.decide(asked, who="cy")
    await nodgate.decide(asked, who="ben")
    assert [(it["person"], it["for"]) for it in receipt(asked)["votes"]] == [("cy", "ana"), ("ben", None)]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE requests SET status = 'denied'",
        "UPDATE requests SET decided_by = 'cy'",
        "UPDATE requests SET votes = replace(votes, 'ana', 'cy')",
        """UPDATE requests SET votes = replace(votes, '"ana"', '"ana","counted_for":"cy"')""",
        "UPDATE submissions SET masked = replace(masked, '840', '84')",
        "UPDATE events SET data = replace(data, 'quorum: 2', 'quorum: 3')",
        "UPDATE events SET at = at - 60 WHERE kind = 'request.approved'",
        "DELETE FROM events WHERE kind = 'vote.cast' AND actor = 'ana'",
        "DELETE FROM events WHERE request = 1",
    ],
)
async def test_nothing_is_signed_where_the_row_and_the_log_disagree(nodgate, refund, run, sql, change):
    sql(change)
    ran = run("receipt", "export", 1)
    assert (ran.code, ran.out, "The record is broken" in ran.err) == (1, "", True)
    assert (await nodgate.call("GET", f"/v1/requests/{refund['id']}/receipt")).code == "record_broken"


async def test_the_api_gives_a_receipt_only_to_those_who_see_the_request(nodgate, refund):
    await nodgate.reconfigure({"rules": [REFUNDS]}, agents={"other": {"approvers": ["cy"]}})
    key = (await nodgate.call("GET", "/v1/receipt-key")).text
    for who, status in {"deployer": 200, "ben": 200, "other": 404, "cy": 404, None: 401}.items():
        got = await nodgate.call("GET", f"/v1/requests/{refund['id']}/receipt", who=who)
        assert got.status == status
        assert status != 200 or PASSWORD not in str(opened(got.text, key))


async def test_a_value_that_enters_the_vault_later_is_masked_in_the_call_and_the_rule(nodgate, receipt):
    await nodgate.start({"rules": [{"tool": "open", "when": {"door": "sesame-street-9"}, "deny": True}]})
    asked = await nodgate.ask(tool="open", arguments={"door": "sesame-street-9"})
    nodgate.store({"DOOR": "sesame-street-9"})

    async def masked_again():
        return "request.text_masked" in await nodgate.events(asked)

    await eventually(masked_again)
    later = await nodgate.ask(tool="open", arguments={"door": "sesame-street-9"})
    assert "sesame" not in str([receipt(asked), receipt(later)])


async def test_an_erased_call_leaves_its_digest_and_votes(nodgate, refund, receipt, clock):
    before = receipt(refund)
    await nodgate.reconfigure({"rules": [REFUNDS]}, history="20d")
    clock.advance(30 * 86400)
    await retention.sweep(nodgate.app)
    after = receipt(refund)
    assert after == before | {"call": None, "summary": "", "issued_at": after["issued_at"]}


async def test_the_key_outlives_a_rotation_a_backup_and_a_move(nodgate, refund, run, postgres, tmp_path):
    key, first = run("receipt", "key").out, run("receipt", "export", 1).out
    await nodgate.stop()
    assert run("vault", "rotate").code == run("backup", tmp_path / "copy").code == 0
    shutil.copy(nodgate.home / "vault.key", tmp_path / "copy")
    nodgate.home, target = tmp_path / "copy", postgres.new_database()
    assert run("receipt", "key").out == key
    assert run("move", target).code == 0
    nodgate.database_url = target
    assert opened(run("receipt", "export", 1).out, key)["votes"] == opened(first, key)["votes"]


async def test_a_locked_vault_signs_nothing(nodgate, refund, run):
    run("vault", "lock")
    await eventually(lambda: nodgate.app.vault.problem)
    assert "The vault is locked" in run("receipt", "export", 1).err
    assert (await nodgate.call("GET", f"/v1/requests/{refund['id']}/receipt")).code == "vault_locked"


async def test_verify_needs_no_home_and_refuses_all_but_the_real_thing(refund, run, tmp_path):
    good, key = run("receipt", "export", 1).out, run("receipt", "key").out

    def verify(receipt, key=key, encoding="utf-8"):
        (tmp_path / "r").write_text(receipt, encoding)
        (tmp_path / "k").write_text(key, encoding)
        nowhere = {"NODGATE_HOME": str(tmp_path / "nowhere")}
        return run("receipt", "verify", tmp_path / "r", "--key", tmp_path / "k", env=nowhere)

    assert json.loads(verify(good).out, parse_float=str) == opened(good, key)
    assert "\u202e" not in verify(good).out and not (tmp_path / "nowhere").exists()
    for encoding in ("utf-8-sig", "utf-16"):
        assert verify(textwrap.fill(good), encoding=encoding).code == 0

    header, payload, signature = good.split(".")
    stranger = jwk.JWK.generate(kty="OKP", crv="Ed25519").export_public()
    for ran, words in [
        (verify(f"{header}.{payload[:40]}AAAA{payload[44:]}.{signature}"), "it was altered"),
        (verify(good, stranger), "another key"),
        (verify(f"eyJhbGciOiJub25lIn0.{payload}."), "not a whole receipt"),
        *((verify(it), "not a whole receipt") for it in ("", good[:200], key, "收据")),
        *((verify(good, it), "not a public key") for it in ("", "[]", good, '{"kty": "oct", "k": "AA"}')),
    ]:
        assert (ran.code, ran.out, words in ran.err) == (1, "", True), ran
