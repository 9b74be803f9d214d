"""Runs an example with a scripted model: it calls `refund`, then repeats what the tool call returned.

python scripted.py EXAMPLE.py [ARGUMENTS]
"""

import asyncio
import runpy
import sys
import uuid
from pathlib import Path

ARGUMENTS = {"order": "A-17", "amount": 40}
CALL_ID = uuid.uuid4().hex  # the same call under the same id would be refused as spent


def langgraph():
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Model(BaseChatModel):
        @property
        def _llm_type(self):
            return "scripted"

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            if messages[-1].type == "tool":
                reply = AIMessage(f"Result: {messages[-1].text}")
            else:
                reply = AIMessage("", tool_calls=[{"name": "refund", "args": ARGUMENTS, "id": CALL_ID}])
            return ChatResult(generations=[ChatGeneration(message=reply)])

    return Model()


def openai():
    from agents import set_tracing_disabled
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    set_tracing_disabled(True)
    repeat = ModelStep.respond(lambda call: [assistant_message(f"Result: {call.input[-1]['output']}")])
    return ScriptedModel([[function_call("refund", ARGUMENTS, call_id=CALL_ID)], repeat])


def pydantic():
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def reply(messages, _info):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("refund", ARGUMENTS, CALL_ID)])
        return ModelResponse([TextPart(f"Result: {messages[-1].parts[0].content}")])

    return FunctionModel(reply)


example, *arguments = sys.argv[1:]
model = {"langgraph": langgraph, "openai": openai, "pydantic": pydantic}[Path(example).name.split("_")[0]]()
result = runpy.run_path(example)["main"](model, *arguments)
if asyncio.iscoroutine(result):
    asyncio.run(result)
