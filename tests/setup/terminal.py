"""A command that is still running, as the person at its terminal sees it."""

import asyncio
import re

from tests.fakes.chat import eventually


class Terminal:
    def __init__(self, process, path):
        self.process = process
        self._path = path

    @classmethod
    async def start(cls, nodgate, path, *args, input="", **options):
        with path.open("wb") as screen:
            process = await nodgate.execute(
                *args, input=input, **{"stdout": screen, "stderr": screen} | options
            )
        return cls(process, path)

    @property
    def text(self):
        return self._path.read_text(errors="replace")

    async def shows(self, words):
        def seen():
            ended = self.process.returncode is not None
            assert words in self.text or not ended, self.text
            return words in self.text

        try:
            await eventually(seen, 90)
        except TimeoutError:
            raise AssertionError(f"never showed {words!r}:\n{self.text}") from None

    async def code(self):
        await self.shows("The code works once")
        return code_in(self.text)

    async def exits(self, code=0):
        assert await asyncio.wait_for(self.process.wait(), 90) == code, self.text
        assert "Traceback" not in self.text, self.text
        return self.text


def code_in(text):
    return re.search(r"ngc_[\w-]+", text)[0]


def typed(bot):
    return "".join(f"{secret}\n" for secret in bot.secrets.values())
