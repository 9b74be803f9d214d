"""Follows nodgate.yaml. After a mistake, the last good version stays in force."""

import asyncio
import logging

from bot.app import OPERATOR, App
from bot.config.errors import ConfigError
from bot.config.load import load_config
from bot.config.model import Config
from bot.requests import config_reload
from storage import webhooks
from storage.engine.transaction import Signal

log = logging.getLogger(__name__)

Stamp = tuple[int, int, int] | None


class ConfigFile:
    def __init__(self, app: App) -> None:
        self._app = app
        self._seen: Stamp | str = "nothing"
        self._read: Stamp | str = "nothing"
        self.problem: str | None = None

    async def check(self) -> None:
        # Only a file that has stood still since the last look is read: half of one may lack a `deny` rule.
        before, self._seen = self._seen, self._stamp()
        if self._seen != before or self._seen == self._read:
            return
        try:
            config = await asyncio.to_thread(load_config, self._app.settings.config)
        except ConfigError as error:
            self.problem = self._app.masker.text(str(error))
            log.error("%s The last good config stays in force.", self.problem)
        else:
            if self._stamp() != self._seen:
                return
            self.problem = None
            if config.revision != self._app.config.revision:
                await self.adopt(config)
                await self._app.db.write(webhooks.retry_now)  # an address may have been put right
                log.info("Loaded the config, revision %s.", config.revision)
        self._read = self._seen

    async def adopt(self, config: Config) -> None:
        app = self._app
        await app.db.write(lambda tx: app.keep_revision(tx, config, OPERATOR))
        app.config = config
        await config_reload.follow_config(app)
        app.db.signals.publish(Signal("config"))
        for warning in config.warnings:
            log.warning("%s", warning)

    def _stamp(self) -> Stamp:
        try:
            stat = self._app.settings.config.stat()
        except OSError:
            return None
        return stat.st_ctime_ns, stat.st_size, stat.st_ino  # ctime, so that a change of mode counts too
