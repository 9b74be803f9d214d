import pytest
from sqlalchemy import update

from storage.tables import secrets
from tests.fakes.chat import eventually

PASSWORD = {"tool": "login", "arguments": {"password": "s3cret-value"}}


@pytest.mark.on_both_databases
async def test_a_locked_vault_loses_nothing_and_unlocking_catches_up(nodgate, telegram, receiver):
    await nodgate.start({"webhook": receiver.url})
    sealed = await nodgate.ask(**PASSWORD)
    await telegram.card(telegram.users[0])
    assert (await nodgate.cli("vault", "passphrase", input="correct horse\n")).code == 0
    await nodgate.restart()

    assert "locked" in (await nodgate.cli("status")).out
    assert (await nodgate.get(sealed)).status == (await nodgate.ask(**PASSWORD)).status == 503
    await nodgate.decide(sealed)
    await nodgate.ask("make later")
    assert (await nodgate.cli("vault", "unlock", input="wrong\n")).code == 1
    assert receiver.deliveries == []

    assert (await nodgate.cli("vault", "unlock", input="correct horse\n")).code == 0

    await telegram.card(telegram.users[0], "make later")
    await receiver.delivery()
    assert (await nodgate.get(sealed))["arguments"] == PASSWORD["arguments"]
    await nodgate.cli("vault", "lock")
    await eventually(lambda: not telegram.listening(telegram.bots[0]))


async def test_no_agents_text_is_taken_while_the_locked_vault_holds_values_that_only_it_knows(nodgate):
    await nodgate.start()
    nodgate.store({"PARTNER_KEY": "plain-words-from-the-vault"})
    ran, sealed = await nodgate.ask("ls"), await nodgate.ask(**PASSWORD)
    await nodgate.call("POST", f"/v1/requests/{ran['id']}/consume")
    await nodgate.cli("vault", "lock")
    await nodgate.restart()

    outcome = {"status": "failed", "note": "plain-words-from-the-vault"}
    assert (await nodgate.ask("make plain-words-from-the-vault")).code == "vault_locked"
    assert (await nodgate.call("POST", f"/v1/requests/{ran['id']}/outcome", outcome)).code == "vault_locked"
    await nodgate.call("DELETE", f"/v1/requests/{sealed['id']}")
    assert await nodgate.status(sealed) == "cancelled"


@pytest.mark.parametrize(("text", "problem"), [(None, "missing"), ("k" * 43, "wrong")])
async def test_a_missing_or_wrong_key_is_named_never_replaced_and_can_be_put_back(
    nodgate, telegram, text, problem
):
    await nodgate.start()
    await nodgate.stop()
    key = nodgate.home / "vault.key"
    right = key.read_text()
    key.write_text(text) if text else key.unlink()

    await nodgate.start()
    await nodgate.ask()

    assert problem in (await nodgate.cli("status")).out
    assert (await nodgate.cli("vault", "set", "OTHER", input="value\n")).code == 1
    assert (key.read_text() if key.exists() else None) == text
    key.write_text("\ufeff" + right.replace("\n", "\r\n"))
    assert await telegram.card(telegram.users[0])


async def test_rotation_keeps_entries_submissions_and_digests_but_not_the_old_key(nodgate, telegram):
    await nodgate.start()
    before = await nodgate.ask(**PASSWORD)
    key = nodgate.home / "vault.key"
    old = key.read_text()

    assert (await nodgate.cli("vault", "rotate")).code == 0
    await nodgate.restart()

    after = await nodgate.ask(**PASSWORD)
    assert (await nodgate.get(before))["arguments"] == PASSWORD["arguments"]
    assert (await nodgate.details(before))["digest"] == (await nodgate.details(after))["digest"]
    assert old.strip() not in key.read_text()
    key.write_text(old)
    with nodgate.open() as gate:
        assert "wrong" in gate.vault.problem


async def test_a_rotation_that_dies_before_its_commit_loses_nothing(nodgate):
    nodgate.store({"PARTNER_KEY": "value"})

    def dying(tx, gate):
        gate.vault.rotate(tx)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nodgate.write(dying)

    with nodgate.open() as gate:
        assert gate.vault.get("PARTNER_KEY") == "value"


async def test_a_key_in_the_environment_is_rotated_by_naming_both(nodgate):
    old, new = "o" * 40, "n" * 40

    async def run(key, *args):
        return (await nodgate.cli("vault", *args, input="value\n", env={"NODGATE_VAULT_KEY": key})).code

    assert (
        await run(old, "set", "A") == await run(f"{new},{old}", "rotate") == await run(new, "set", "B") == 0
    )
    assert await run(old, "set", "C") == 1
    assert not (nodgate.home / "vault.key").exists()


async def test_an_entry_moved_to_another_scope_does_not_open(nodgate):
    nodgate.configure()
    nodgate.store({"PARTNER_KEY": "value"}, "deployer")
    nodgate.write(lambda tx, _: tx.execute(update(secrets).values(scope="")))

    with nodgate.open() as gate:
        assert (gate.vault.values, gate.vault.damaged) == ({}, ["PARTNER_KEY"])


async def test_a_mistyped_name_or_token_is_refused_without_being_echoed(nodgate):
    misnamed = await nodgate.cli("vault", "set", "TELEGRAM_BOT_TOKN", input="1:a\n")
    mistyped = await nodgate.cli("vault", "set", "TELEGRAM_BOT_TOKEN", input="xoxb-not-telegrams\n")

    assert "Did you mean TELEGRAM_BOT_TOKEN?" in misnamed.err
    assert mistyped.code == 1
    assert "xoxb" not in mistyped.err
