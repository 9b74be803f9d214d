"""One fault run. The seed fixes the requests and the faults; how they interleave is up to the machine."""

import asyncio
import itertools
import random
from collections import Counter

from tests.e2e.faults import havoc, inquest
from tests.e2e.faults.stage import CHAT_AGENTS, Stage
from tests.e2e.faults.traffic import Traffic
from tests.fakes.chat import eventually

CLIENTS = 48
SETTLING_TIME = 150  # longer than a card's lease and its longest wait between attempts


class Run:
    def __init__(self, folder, database, requests, kills, seed):
        self.stage = Stage(folder)
        self.traffic = Traffic(self.stage, seed)
        self._database, self._requests, self._kills, self._seed = database, requests, kills, seed
        self._begun = 0
        self._allowed = 0  # requests wait for the faults, so that each fault falls among some
        self._over = False

    async def play(self):
        """Gives the evidence."""
        stage = self.stage
        async with stage.set_up(self._database):
            async with asyncio.TaskGroup() as tasks:
                spoilers = [havoc.spoil_chat(stage, chat, self._dice(chat.name)) for chat in stage.chats]
                spoilers += [havoc.spoil_receiver(stage, self._dice("receiver"))]
                spoilers += [havoc.cut_connections(stage, self._dice("cuts"))]
                spoiling = list(map(tasks.create_task, spoilers))
                for agent in CHAT_AGENTS:
                    tasks.create_task(self._chat(agent))
                busy = [self._strike(), *(self._client() for _ in range(CLIENTS))]
                await asyncio.wait(map(tasks.create_task, busy))
                self._over = True
                for task in spoiling:
                    task.cancel()
            await inquest.settle(stage, SETTLING_TIME)
            evidence = await inquest.gather(stage, self.traffic)
        stage.counts += _tally(evidence)
        return evidence

    async def _strike(self):
        dice = self._dice("servers")
        faults = havoc.server_faults(self.stage, self._kills, dice)
        for done, fault in enumerate(faults):
            share = self._requests / len(faults)
            self._allowed, at = round((done + 1) * share), int((done + dice.uniform(0.3, 0.7)) * share)
            await eventually(lambda at=at: self._begun >= at, timeout=None)
            await fault(self.stage, dice)
        self._allowed = self._requests

    async def _client(self):
        while self._begun < self._requests:
            if self._begun < self._allowed:
                self._begun += 1
                await self.traffic.story(self._begun)
            else:
                await asyncio.sleep(0.1)

    async def _chat(self, agent):
        for index in itertools.count():
            if self._over:
                return
            # Slack takes 50 edits a minute, and a card gets up to three.
            await asyncio.gather(self.traffic.chat_story(agent, index), asyncio.sleep(3.5))

    def _dice(self, purpose):
        return random.Random(f"{self._seed} {purpose}")


def _tally(evidence):
    ballots = [ballot for story in evidence.stories for ballot in story.ballots]
    hooks = [hook for hooks in evidence.hooks.values() for hook in hooks]
    counts = Counter(f"requests {record.status}" for record in evidence.records.values())
    counts.update(f"ballots sent by {it.via}" for it in ballots)
    counts.update(f"ballots acknowledged by {it.via}" for it in ballots if it.acknowledged_at)
    counts.update(f"cards in {it.platform}" for copies in evidence.copies.values() for it in copies)
    counts["requests"] = len(evidence.stories)
    counts["approvals spent"] = sum(len(story.spends) for story in evidence.stories)
    counts["webhook attempts"] = len(hooks)
    counts["webhooks delivered"] = len({hook.id for hook in hooks if hook.taken})
    return counts
