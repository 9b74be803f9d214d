export const Nodgate = async ({ client, directory, worktree }) => {
  const turns = new Map(); // by session: its last words, and what stops the wait for a reply to them
  const calls = new Map(); // by id: the tool and its arguments, from its start until the turn ends
  const prompts = new Map(); // by id: those on the screen, whose answer the hook is waiting for
  const terminal = !process.argv.includes("run");
  const about = (name, session) => ({
    hook_event_name: name,
    session_id: session,
    cwd: directory,
    project: worktree === "/" ? directory : worktree,
    terminal,
  });
  const call = (name, input, args) => ({
    ...about(name, input.sessionID),
    tool_name: input.tool,
    tool_input: args,
    tool_use_id: input.callID,
  });

  // Carries a permission prompt or a question to the chats, and gives OpenCode their answer.
  async function relay(kind, { id, tool }) {
    const known = calls.get(tool?.callID);
    if (!known || !terminal) return;
    const stop = new AbortController();
    prompts.set(id, { stop, known });
    // One call may need several permissions, and a person has seen the whole of it.
    const answer = known.allowed ?? (await tell(call("permission.asked", known.input, known.args), stop.signal));
    if (!prompts.delete(id) || !answer.decision) return;
    const allows = answer.decision === "allow";
    const post = (action, body) => client._client.post({ url: `/${kind}/${id}/${action}`, body });
    if (kind === "permission") {
      if (allows) known.allowed = answer;
      await post("reply", allows ? { reply: "once" } : { reply: "reject", message: answer.reason });
    } else if (allows) {
      await post("reply", { answers: known.args.questions.map((it) => [answer.answers[it.question]]) });
    } else {
      await post("reject", {});
    }
  }

  // The hook takes the end of a call that is still waiting for a yes at the terminal, and a signal for a no.
  async function answeredAtTerminal({ requestID, reply }, type) {
    const prompt = prompts.get(requestID);
    if (!prompts.delete(requestID)) return;
    if (reply === "reject" || type === "question.rejected") prompt.stop.abort();
    else await tell(call("tool.execute.after", prompt.known.input, prompt.known.args));
  }

  async function endTurn(id) {
    for (const [key, { input }] of calls) if (input.sessionID === id) calls.delete(key);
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
      calls.set(input.callID, { input, args });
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
    event: async ({ event: { type, properties } }) => {
      const [kind, step] = type.split(".");
      let work;
      if (type === "session.idle") work = endTurn(properties.sessionID);
      else if (kind === "permission" || kind === "question")
        work = step === "asked" ? relay(kind, properties) : answeredAtTerminal(properties, type);
      work?.catch(() => {}); // not awaited, since it lasts as long as a person takes
    },
  };
};
