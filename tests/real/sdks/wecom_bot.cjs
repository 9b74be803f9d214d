// A robot on WeCom's Node SDK: makes each call that nodgate makes, and reports what it hears.
const { WSClient } = require("@wecom/aibot-node-sdk");

const [wsUrl, botId, secret, user, keypad] = process.argv.slice(2);
const card = JSON.parse(keypad);
const report = (facts) => console.log(JSON.stringify(facts));
const quiet = { debug() {}, info() {}, warn() {}, error() {} };
const robot = new WSClient({ wsUrl, botId, secret, logger: quiet, heartbeatInterval: 200 });

robot.on("authenticated", async () => {
  const stored = await robot.uploadMedia(Buffer.alloc(1_200_000, "x"), { type: "file", filename: "call.txt" });
  await robot.sendMediaMessage(user, "file", stored.media_id);
  await robot.sendMessage(user, { msgtype: "markdown", markdown: { content: "`npm install`" } });
  await robot.sendMessage(user, { msgtype: "template_card", template_card: card });
  const refusal = await robot.sendMessage("nobody", { msgtype: "markdown", markdown: { content: "x" } }).catch((it) => it);
  report({ refusal: refusal.errcode });
});
robot.on("event.template_card_event", async (frame) => {
  await robot.updateTemplateCard(frame, { ...card, sub_title_text: "Not you" }, [frame.body.from.userid]);
  report(frame.body.event.template_card_event);
});
robot.on("message.text", (frame) => report({ user: frame.body.from.userid, text: frame.body.text.content }));
robot.on("event.disconnected_event", () => report({ evicted: true }));
robot.connect();
