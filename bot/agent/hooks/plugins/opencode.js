export const Nodgate = async ({ client, directory, worktree }) => {
  const turns = new Map(); // by session: its last words, and what stops the wait for a reply to them
  const about = (name, session) => ({
    hook_event_name: name,
    session_id: session,
    cwd: directory,
    project: worktree === "/" ? directory : worktree,
    terminal: !process.argv.includes("run"),
  });
  const call = (name, input, args) => ({
    ...about(name, input.sessionID),
    tool_name: input.tool,
    tool_input: args,
    tool_use_id: input.callID,
  });

  async function endTurn(id) {
    const turn = turns.get(id);
    if (!turn || turn.ended) return;
    turn.ended = true;
    const event = { ...about("session.idle", id), last_assistant_message: turn.words };
    const { reason: text } = await tell(event, turn.stop.signal, REPLY_SECONDS);
    if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
  }

  return {
    "tool.execute.before": async (input, { args }) => {
      const reason = await objection(call("tool.execute.before", input, args));
      if (reason !== undefined) throw new Error(reason);
    },
    "tool.execute.after": async (input, output) => {
      await tell({ ...call("tool.execute.after", input, input.args), error: Boolean(output?.metadata?.exit) });
    },
    "chat.message": async ({ sessionID: id }, { parts }) => {
      turns.get(id)?.stop.abort();
      const session = await client.session.get({ path: { id } });
      if (session.data?.parentID) return; // a subagent's prompt is not the user's
      turns.set(id, { stop: new AbortController() });
      await tell({ ...about("chat.message", id), prompt: parts.find((part) => part.type === "text")?.text });
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (turns.has(sessionID)) turns.get(sessionID).words = text;
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") endTurn(event.properties.sessionID).catch(() => {});
    },
  };
};
