"""A strict Slack on loopback: the Web API, Socket Mode, and the people who use them."""

import re
import secrets
import time

from aiohttp import web

from adapters.slack.setup import MANIFEST
from tests.fakes.chat import eventually
from tests.fakes.loopback import LoopbackChat
from tests.fakes.slack.api import TEAM, App, WebApi, channel_of, history_scope, too_many
from tests.fakes.slack.blockkit import ADDRESS, Refused, escape
from tests.fakes.slack.sockets import Sockets

OTHER_TEAM = "T0THEIRS"


class FakeSlack(LoopbackChat):
    name = "slack"
    users = ("U01ANA", "U02BEN", "U03CY", "U04DEE", "W05ELI")
    groups = ("C0OPS", "C0TEAM", "G0PRIVATE")

    def __init__(self, now=time.time):
        super().__init__(now)
        self.usergroups = {}  # id -> user ids
        self.members = set(self.users)  # a stranger joins by acting
        self.outsiders = set()  # users who act from another workspace, through Slack Connect
        self.organisation = None  # its id, on Enterprise Grid
        self.siblings = set()  # members whose payloads name another of the organisation's workspaces
        self.refuses = {}  # method -> the error code that it answers with
        self.channels = set(self.groups)
        self.uninvited = set()  # channels that no bot is in
        self.spoilable = {"chat.postMessage", "chat.update", "files.completeUploadExternal"}  # by `fail`
        self._api = WebApi(self)

    async def __aenter__(self):
        await super().__aenter__()
        self.origin, self.url = self.url, f"{self.url}/api/"
        return self

    def routes(self):
        return self._api.routes()

    def refusal(self, fault):
        if fault.kind == "429":
            return too_many(fault.seconds)
        if fault.kind == "forbidden":
            return Refused("not_in_channel")
        # As a careless proxy would, it echoes tokens.
        return web.HTTPInternalServerError(text=f"Failed: {[bot.secrets for bot in self.bots]}")

    def add_bot(self):
        """An app made from our manifest, so that what the manifest leaves out does not work."""
        number = len(self.bots) + 1
        app_id = f"A0APP{number}"
        tokens = {
            "SLACK_BOT_TOKEN": f"xoxb-1000-{number}-{secrets.token_hex(12)}",
            "SLACK_APP_TOKEN": f"xapp-1-{app_id}-{number}-{secrets.token_hex(32)}",
        }
        scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        sockets = Sockets(app_id, self.violations)
        self.bots.append(App(f"U0BOT{number}", f"nodgate{number}", tokens, app_id, scopes, sockets))
        return self.bots[-1]

    def listening(self, bot):
        return bool(bot.sockets.live())

    async def tap(self, user, post, words=None, *, data=None, bot=None):
        """Returns the click's trigger id."""
        value = post.button(words) if data is None else data
        payload = self._interaction("block_actions", user)
        payload["actions"] = [{"type": "button", "block_id": "row", "action_id": "0.0", "value": value}]
        if post.id == "home":
            payload |= {"container": {"type": "view", "view_id": "V0HOME"}, "view": post.raw}
        else:
            channel, ts = post.id.split(":")
            payload |= {
                "container": {"type": "message", "channel_id": channel, "message_ts": ts},
                "channel": {"id": channel},
                "message": {
                    "type": "message",
                    "user": post.bot.id,
                    "ts": ts,
                    "blocks": post.raw.get("blocks"),
                },
            }
        await self._deliver(bot or post.bot, "interactive", payload)
        return payload["trigger_id"]

    async def give_reason(self, user, post, text, words="Deny with reason"):
        seen = len(self.whispers)
        trigger = await self.tap(user, post, words)
        await eventually(lambda: trigger in post.bot.forms or user in dict(self.whispers[seen:]))
        if trigger in post.bot.forms:
            await self.submit(user, post.bot, trigger, text)

    async def submit(self, user, bot, trigger, text):
        """Fills in the form that this click opened."""
        view = bot.forms.pop(trigger)
        [field] = [block for block in view["blocks"] if block["type"] == "input"]
        typed = {field["element"]["action_id"]: {"type": "plain_text_input", "value": text}}
        view = {**view, "id": "V0FORM", "team_id": TEAM, "state": {"values": {field["block_id"]: typed}}}
        await self._deliver(bot, "interactive", self._interaction("view_submission", user) | {"view": view})

    async def say(self, user, chat, text, *, bot=None, reply_to=None, topic=None):
        bot = bot or (reply_to.bot if reply_to else self.bots[0])
        channel, team = channel_of(chat), self._team(user)
        if text.startswith("/"):
            await self._command(bot, user, channel, re.sub(r"^/(approve(\s+|$))?", "", text))
            return
        assert history_scope(channel) in bot.scopes, "Slack would not pass this message on"
        event = {"type": "message", "user": user, "team": team, "channel": channel, "ts": self._api.stamp()}
        event["channel_type"] = {"C": "channel", "G": "group", "D": "im"}[channel[0]]
        event["text"] = re.sub(ADDRESS, r"<\g<0>>", escape(text))
        if reply_to:
            event |= {"thread_ts": reply_to.id.split(":")[1], "parent_user_id": reply_to.bot.id}
        if team != TEAM:
            event |= {"team": TEAM, "user_team": team, "source_team": team}
        await self.emit(event, bot)

    async def emit(self, event, bot=None):
        """Sends any event of the Events API."""
        bot = bot or self.bots[0]
        payload = {"type": "event_callback", "team_id": TEAM, "api_app_id": bot.app_id, "event": event}
        payload |= {"event_id": f"Ev{secrets.token_hex(5)}", "is_ext_shared_channel": bool(self.outsiders)}
        await self._deliver(bot, "events_api", payload)

    async def open_home(self, user, bot=None):
        """The home page once it is published. The same post shows each later version."""
        bot = bot or self.bots[0]
        before = bot.homes[user].edits if user in bot.homes else -1
        await self.emit(
            {"type": "app_home_opened", "user": user, "channel": channel_of(user), "tab": "home"}, bot
        )
        await eventually(lambda: user in bot.homes and bot.homes[user].edits > before)
        return bot.homes[user]

    async def redeliver(self, bot=None):
        """Sends the latest envelope again."""
        sockets = (bot or self.bots[0]).sockets
        await sockets.deliver(*sockets.last, self._api.triggers, attempt=1)

    def silence(self, bot=None):
        """Leaves the bot's sockets open, but nothing passes any more, not even a pong."""
        for connection in (bot or self.bots[0]).sockets.connections:
            connection.silent = True

    async def refresh(self, bot=None, reason="refresh_requested"):
        """Asks the bot to reconnect, and closes the old socket once it has or has itself hung up."""
        sockets = (bot or self.bots[0]).sockets
        old = sockets.live()[-1]
        await old.socket.send_json({"type": "disconnect", "reason": reason})
        await eventually(lambda: sockets.live()[-1:] != [old])
        old.silent = True
        await old.socket.close()

    async def disconnect(self):
        for bot in self.bots:
            bot.sockets.cut()

    def revoke(self, bot):
        bot.revoked = True
        bot.sockets.cut()

    def delete(self, post):
        del self._api.messages[post.id]

    async def _command(self, bot, user, channel, words):
        assert "commands" in bot.scopes, "Slack would not know the command"
        trigger = self._trigger()
        self._api.responders[trigger] = user
        payload = {
            "command": "/approve",
            "text": escape(words),
            "team_id": self._team(user),
            "user_id": user,
            "user_name": user[3:].lower(),
            "channel_id": channel,
            "channel_name": "directmessage" if channel[0] == "D" else channel[2:].lower(),
            "api_app_id": bot.app_id,
            "trigger_id": trigger,
            "response_url": f"{self.origin}/respond/{trigger}",
        }
        if reply := (await self._deliver(bot, "slash_commands", payload)).get("payload"):
            self._api.respond(user, reply)

    def _interaction(self, kind, user):
        who = {"id": user, "username": user[3:].lower(), "team_id": self._team(user)}
        return {"type": kind, "user": who, "team": {"id": TEAM}, "trigger_id": self._trigger()}

    def _team(self, user):
        self.members.add(user)
        return OTHER_TEAM if user in self.outsiders else "T0SIBLING" if user in self.siblings else TEAM

    def _trigger(self):
        self._api.triggers[trigger := f"{self._api.stamp()}.{secrets.token_hex(8)}"] = time.monotonic()
        return trigger

    async def _deliver(self, bot, kind, payload):
        return await bot.sockets.deliver(kind, payload, self._api.triggers)
