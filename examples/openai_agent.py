"""A streaming, tool-calling agent for any OpenAI-compatible server, and a command that records it.

    pip install ".[openai]"
    python examples/openai_agent.py --base-url http://127.0.0.1:8080/v1 --model my-model

A server that needs a key gets the one in OPENAI_API_KEY.
"""

import argparse
import json
import operator
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from openai import OpenAI, omit, pydantic_function_tool
from pydantic import BaseModel, ValidationError

import evalcore

SYSTEM_PROMPT = "Use a tool when one fits. Be brief."
OPERATIONS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
SKIES = {"oslo": "snow, -3 C", "lima": "fog, 17 C"}


class Calculate(BaseModel):
    """Add, subtract or multiply two numbers."""

    op: Literal["add", "subtract", "multiply"]
    a: float
    b: float

    def run(self) -> str:
        return f"{OPERATIONS[self.op](self.a, self.b):.15g}"


class Weather(BaseModel):
    """Look up the weather in a city."""

    city: str

    def run(self) -> str:
        return SKIES.get(self.city.lower(), "unknown city")


TOOLS: dict[str, type[Calculate | Weather]] = {"calculate": Calculate, "weather": Weather}
TOOL_SCHEMAS = [pydantic_function_tool(tool, name=name) for name, tool in TOOLS.items()]


def run_tool(name: str, arguments: str) -> str:
    """A wrong call is the model's mistake, so it goes back to the model as the result."""
    if name not in TOOLS:
        return f"error: there is no tool named {name}"
    try:
        return TOOLS[name].model_validate_json(arguments).run()
    except ValidationError as error:
        return "error: " + "; ".join(f"{problem['loc']}: {problem['msg']}" for problem in error.errors())


def sendable(call: dict[str, Any]) -> dict[str, Any]:
    """Servers reject a conversation that holds arguments that are not JSON, as when a call was cut short."""
    try:
        json.loads(call["function"]["arguments"])
    except ValueError:
        return call | {"function": call["function"] | {"arguments": "{}"}}
    return call


@dataclass(frozen=True)
class Agent:
    client: OpenAI
    """Make it with `max_retries=0`: retries of its own would be neither counted nor kept out of the times."""
    model: str
    max_tokens: int = 256

    def __call__(self, instruction: str, trial: evalcore.TrialHandle) -> str | None:
        messages: list[Any] = [
            {"role": "system", "content": trial.system_prompt},
            {"role": "user", "content": instruction},
        ]
        while True:
            reply = self._ask(messages, trial)
            trial.message(reply)
            if "tool_calls" not in reply:
                return str(reply["content"])
            calls = [sendable(call) for call in reply["tool_calls"]]
            messages.append({"role": "assistant", "content": reply["content"], "tool_calls": calls})
            for call in reply["tool_calls"]:
                trial.tool_call(call["function"]["name"], call["function"]["arguments"])
            for call in reply["tool_calls"]:
                result = {"role": "tool", "tool_call_id": call["id"], "content": run_tool(**call["function"])}
                trial.message(result)
                messages.append(result)

    def _ask(self, messages: list[Any], trial: evalcore.TrialHandle) -> dict[str, Any]:
        """One streamed request, put together into an assistant message."""
        text, thoughts, finished, usage = "", "", False, None
        calls: dict[int, dict[str, Any]] = {}
        with self.client.chat.completions.create(
            model=self.model,
            messages=messages,
            tools=TOOL_SCHEMAS,
            temperature=trial.temperature,
            seed=omit if trial.seed is None else trial.seed,
            max_tokens=self.max_tokens,
            stream=True,
            stream_options={"include_usage": True},
        ) as stream:
            for chunk in stream:
                usage = chunk.usage or usage
                for choice in chunk.choices:
                    delta, finished = choice.delta, finished or bool(choice.finish_reason)
                    thought = getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None)
                    # The first chunk often holds only the role, and is sent before the model has begun.
                    if delta.content or thought or delta.tool_calls:
                        trial.first_token()
                    text, thoughts = text + (delta.content or ""), thoughts + (thought or "")
                    for part in delta.tool_calls or ():
                        empty = {"id": part.id, "type": "function", "function": {"name": "", "arguments": ""}}
                        function = calls.setdefault(part.index, empty)["function"]
                        for key in function:
                            function[key] += getattr(part.function, key, None) or ""
        # The client does not mind a stream that just stops. Half an answer must not be graded.
        if not finished:
            raise evalcore.TransportError("the stream ended before the model had finished")
        if usage:
            trial.usage(usage.completion_tokens, usage.prompt_tokens)
        parts = {"reasoning_content": thoughts, "tool_calls": list(calls.values())}
        return {"role": "assistant", "content": text} | {key: part for key, part in parts.items() if part}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Record a model on an OpenAI-compatible server.")
    parser.add_argument("--base-url", required=True, help="such as http://127.0.0.1:8080/v1")
    parser.add_argument("--model", required=True, help="the name that the server knows it by")
    parser.add_argument("--label", help="the name in the results (default: the model)")
    parser.add_argument("--backend", default="", help="what serves it, such as llama.cpp")
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--max-tokens", type=int, default=256, help="for each request")
    parser.add_argument("--timeout", type=float, default=60, help="seconds of silence that mean an outage")
    parser.add_argument("--budget", type=float, default=300, help="seconds for a trial before it fails")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("starter"))
    parser.add_argument("--results", type=Path, default=Path("results"))
    options = parser.parse_args(arguments)

    meta = evalcore.RunMeta(options.temperature, options.backend, SYSTEM_PROMPT)
    meta = meta.persist_to(options.results, options.label or options.model)
    key = os.environ.get("OPENAI_API_KEY") or "none"
    with OpenAI(base_url=options.base_url, api_key=key, timeout=options.timeout, max_retries=0) as client:
        agent = Agent(client, options.model, options.max_tokens)
        results = evalcore.run_suite(
            agent, options.cases, meta, seeds=options.seeds, time_budget_s=options.budget, max_turns=8
        )
    print(results)


if __name__ == "__main__":
    main()
