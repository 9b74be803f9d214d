export default {
  id: "nodgate",
  name: "nodgate",
  register(api) {
    const call = (name, event, ctx) => {
      const workspace = api.runtime.agent.resolveAgentWorkspaceDir(api.config, ctx.agentId ?? "main");
      return {
        hook_event_name: name,
        tool_name: event.toolName,
        tool_input: event.params,
        tool_use_id: event.toolCallId,
        session_id: ctx.sessionId ?? ctx.sessionKey,
        turn_id: ctx.runId,
        cwd: workspace,
        error: Boolean(event.error || event.result?.details?.exitCode),
      };
    };
    const before = async (event, ctx) => {
      const blockReason = await objection(call("before_tool_call", event, ctx), ctx.abortSignal);
      return blockReason === undefined ? undefined : { block: true, blockReason };
    };
    api.on("before_tool_call", before, { timeoutMs: TIMEOUT_MS });
    api.on("after_tool_call", (event, ctx) => tell(call("after_tool_call", event, ctx)));
  },
};
