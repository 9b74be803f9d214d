"""Agents and deciders that race each other, and write down all that they are told."""

import asyncio
import json
import random
import re
import time
from contextlib import suppress

import aiohttp

from tests.e2e.faults.evidence import Ballot, Story
from tests.e2e.faults.stage import APPROVERS, CHAT_AGENTS, QUORUMS
from tests.harness import PEOPLE

TIMEOUT = 180  # a call that gets no answer in this time fails the run
STRANGER = "dee"


def number_of(post):
    found = re.search(r"#(\d+)", post.text)
    return found and int(found[1])


class Traffic:
    def __init__(self, stage, seed):
        self.stage = stage
        self.stories = []
        self.tapped = set()  # posts
        self._seed = seed

    async def story(self, index):
        """A request that is decided over the API, or by the policy, or not at all."""
        dice = random.Random(f"{self._seed} {index}")
        agent = "pair" if dice.random() < 0.1 else "deployer"
        verdict = dice.choices(["allow", "ask", "deny"], [40, 57, 3])[0]
        fate = dice.choices(["raced", "hurried", "left"], [93, 5, 2])[0]
        story = await self._submit(agent, verdict, str(index), dice, "1s" if fate == "hurried" else "24h")
        if verdict == "ask" and fate == "left":
            return
        if verdict == "ask":
            await self._race(story, dice, pause=dice.uniform(0.7, 1.2) if fate == "hurried" else 0)
        await self._spend(story, dice)

    async def chat_story(self, agent, index):
        """A request that is decided by taps, or left waiting with its cards."""
        dice = random.Random(f"{self._seed} {agent} {index}")
        fate = dice.choices(["tapped", "hurried", "left"], [70, 15, 15])[0]
        story = await self._submit(
            agent, "ask", f"{agent}-{index}", dice, "2s" if fate == "hurried" else "24h"
        )
        if fate == "left":
            return
        telegram, slack = self.stage.chats  # ana's private chat, and a channel
        taps = dice.sample([(telegram, "ana"), (slack, dice.choice(APPROVERS))], dice.choice([1, 2]))
        taps += [(dice.choice(self.stage.chats), STRANGER)] * dice.choice([0, 1])
        choices = ["approve" if person == STRANGER or dice.random() < 0.7 else "deny" for _, person in taps]
        await asyncio.gather(*(self._tap(story, *tap, it) for tap, it in zip(taps, choices, strict=True)))
        await self._cancel(story)  # in case no card came in time
        await self._spend(story, dice)

    async def call(self, who, method, path, body=None, key=None):
        """Tries any server until one answers, as a client should. Gives the status, body and headers."""
        stage = self.stage
        headers = {"Authorization": f"Bearer {stage.tokens[who]}"} | ({"Idempotency-Key": key} if key else {})
        give_up_at = time.monotonic() + TIMEOUT
        while time.monotonic() < give_up_at:
            server = random.choice(stage.servers)
            with suppress(aiohttp.ClientError, TimeoutError):
                async with (
                    asyncio.timeout(20),
                    server.http.request(method, server.url + path, json=body, headers=headers) as got,
                ):
                    text = await got.text()
                if got.status < 500:
                    return got.status, json.loads(text), got.headers
                stage.counts[f"answers {got.status}"] += 1
                if got.status != 503 or "Retry-After" not in got.headers:
                    stage.mishaps.append(f"{method} {path} was answered with {got.status}")
            stage.counts["calls repeated"] += 1
            await asyncio.sleep(random.uniform(0.05, 0.5))
        raise TimeoutError(f"No server answered {method} {path}.")

    async def _submit(self, agent, verdict, name, dice, timeout):
        calls = {
            "allow": {"tool": "Bash", "arguments": {"command": f"ls build-{name}"}},
            "ask": {"tool": "Bash", "arguments": {"command": f"npm install package-{name}"}},
            "deny": {"tool": "drop_table", "arguments": {"name": name}},
        }
        body = calls[verdict] | {"timeout": timeout}
        if verdict == "ask" and dice.random() < (0.5 if agent in CHAT_AGENTS else 0.05):
            body |= {"tool": "deploy", "arguments": {"release": name, "token": self.stage.password}}
        status, answer, headers = await self.call(agent, "POST", "/v1/requests", body, f"ask-{name}")
        assert status in (200, 201), answer
        story = Story(agent, QUORUMS[agent], verdict, answer["id"], int(headers["Nodgate-Number"]))
        self.stories.append(story)
        _note(story, answer)
        return story

    async def _race(self, story, dice, pause):
        votes = [(person, "approve") for person in dice.sample(APPROVERS, story.quorum)]
        votes += [(dice.choice(APPROVERS), "deny")] * (dice.random() < 0.2)
        votes += [(dice.choice([STRANGER, story.agent]), "approve")] * (dice.random() < 0.05)
        moves = [self._vote(story, *vote) for vote in votes]
        if dice.random() < 0.1:
            moves.append(self._cancel(story))
        dice.shuffle(moves)
        waiting = asyncio.create_task(self._wait(story))
        await asyncio.sleep(pause)
        await asyncio.gather(waiting, *moves)

    async def _wait(self, story):
        async with asyncio.timeout(TIMEOUT):
            while not story.endings:
                await self._as_agent(story, "GET", "?wait=10s")

    async def _vote(self, story, person, choice):
        story.ballots.append(ballot := Ballot(person, choice, "api", time.time()))
        body = {"choice": choice, "decision_id": f"{person}-{choice}"}
        status, _, _ = await self.call(person, "POST", f"/v1/requests/{story.id}/decision", body)
        if status == 200:
            ballot.acknowledged_at = time.time()

    async def _tap(self, story, chat, person, choice):
        for _ in range(50):
            if cards := [it for it in chat.posts[-100:] if it.buttons and number_of(it) == story.number]:
                break
            await asyncio.sleep(0.2)
        else:
            return
        story.ballots.append(ballot := Ballot(person, choice, chat.name, time.time()))
        with suppress(TimeoutError):
            await chat.tap(chat.users[PEOPLE.index(person)], cards[0], choice.capitalize())
            ballot.acknowledged_at = time.time()
            if person in APPROVERS:
                self.tapped.add(cards[0])

    async def _cancel(self, story):
        story.cancelled = True
        await self._as_agent(story, "DELETE", "")

    async def _spend(self, story, dice):
        async def spend(key):
            if await self._as_agent(story, "POST", "/consume", key=key):
                story.spends.append(key)

        await asyncio.gather(*map(spend, dice.choices([[], ["a"], ["a", "b"]], [50, 30, 20])[0]))
        outcome = dice.choice(["succeeded", "failed", None, None])
        if story.spends and outcome and await self._as_agent(story, "POST", "/outcome", {"status": outcome}):
            story.outcome = outcome

    async def _as_agent(self, story, method, suffix, body=None, key=None):
        status, answer, _ = await self.call(
            story.agent, method, f"/v1/requests/{story.id}{suffix}", body, key
        )
        assert status in (200, 409), f"Request #{story.number}, once acknowledged, got {answer}"
        if status == 200:
            _note(story, answer)
        return status == 200


def _note(story, answer):
    if answer["status"] != "pending":
        story.endings.add((answer["status"], answer["decision"]["decided_at"]))
