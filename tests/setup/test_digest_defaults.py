"""A newcomer gets a morning digest without asking for one."""

from bot.config.load import load_config
from tests.setup.terminal import typed


async def test_connect_switches_on_a_digest_in_the_machines_zone(nodgate, telegram):
    zone = "Asia/Shanghai"
    config, connect = nodgate.home / "nodgate.yaml", ("connect", "telegram", "--no-wait")
    first = await nodgate.cli(*connect, input=typed(nodgate.bots["telegram"]), env={"TZ": zone})
    assert f"every day at 09:00 ({zone})" in first.out, first.err
    assert (load_config(config).digest.cron, str(load_config(config).timezone)) == ("0 9 * * *", zone)

    config.write_text(config.read_text().partition("\ndigest:")[0] + "\ndigest: null\n")
    again = await nodgate.cli(*connect, "--same-bot")
    assert again.code == 0 and "digest" not in again.out
    assert load_config(config).digest is None
