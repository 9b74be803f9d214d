export default {
  id: "nodgate",
  name: "nodgate",
  register(api) {
    const about = (name, ctx) => ({
      hook_event_name: name,
      session_id: ctx.sessionId ?? ctx.sessionKey,
      turn_id: ctx.runId,
      cwd: api.runtime.agent.resolveAgentWorkspaceDir(api.config, ctx.agentId ?? "main"),
    });
    const call = (name, event, ctx) => ({
      ...about(name, ctx),
      tool_name: event.toolName,
      tool_input: event.params,
      tool_use_id: event.toolCallId,
      error: Boolean(event.error || event.result?.details?.exitCode),
    });
    const before = async (event, ctx) => {
      const blockReason = await objection(call("before_tool_call", event, ctx), ctx.abortSignal);
      return blockReason === undefined ? undefined : { block: true, blockReason };
    };

    api.on("before_tool_call", before, { timeoutMs: SECONDS * 1000 });
    api.on("after_tool_call", (event, ctx) => tell(call("after_tool_call", event, ctx)));
    api.on("before_agent_run", async ({ prompt }, ctx) => {
      await tell({ ...about("before_agent_run", ctx), prompt });
      return { outcome: "pass" };
    });
    api.on("agent_end", ({ messages }, ctx) => {
      const content = messages.findLast((message) => message.role === "assistant")?.content;
      const words = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content;
      return tell({ ...about("agent_end", ctx), last_assistant_message: words });
    });
  },
};
