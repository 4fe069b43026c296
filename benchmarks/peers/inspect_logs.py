"""Simulated logs from Inspect's own writer: `inspect_logs.py DIR COUNT [NAME]`.

One real evaluation of a mock model, with tool calls, is written again and again under other ids, models,
dates, scores and times. Event times are those of the real evaluation, and so are not seeded.
With NAME, each log gets a model of its own, NAME-000 and so on, and a later date.
"""

import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import ToolDef

SAMPLES, MODELS = 60, 12


async def get_order(number: int) -> str:
    """Look an order up.

    Args:
        number: The order's number.
    """
    return f'{{"order": {number}, "status": "shipped", "carrier": "Simulated Post", "items": {number % 7}}}'


def reply(messages: list[Any], *_: object) -> Any:
    """One or two look-ups, then the answer."""
    number = int(messages[1].text.split()[-1])
    if sum(message.role == "tool" for message in messages) <= number % 2:
        output = ModelOutput.for_tool_call("mockllm", "get_order", {"number": number})
    else:
        output = ModelOutput.from_content("mockllm", f"Order {number} has shipped with Simulated Post.")
    output.usage = ModelUsage(input_tokens=180, output_tokens=24, total_tokens=204)
    return output


def evaluate() -> Any:
    task = inspect_ai.Task(
        [Sample(f"Tell me the status of order {1000 + n}", target="shipped") for n in range(SAMPLES)],
        solver=[
            system_message("You are a simulated shop's assistant."),
            use_tools(ToolDef(get_order)),
            generate(),
        ],
        scorer=includes(),
        name="orders",
    )
    with tempfile.TemporaryDirectory() as folder:
        (log,) = inspect_ai.eval(
            task, get_model("mockllm/model", custom_outputs=reply), log_dir=folder, display="none"
        )
        assert log.status == "success", log.error
        return read_eval_log(log.location)


def main(folder: str, count: str, name: str = "") -> None:
    log = evaluate()
    log.eval.model_args = {}
    for index in range(int(count)):
        rng = random.Random(f"{name} {index}")
        when = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=365 * (bool(name) + index / int(count)))
        spec, model = log.eval, index % MODELS
        spec.eval_id, spec.run_id, spec.task_id = (rng.randbytes(11).hex() for _ in range(3))
        spec.model = f"mockllm/{name}-{index:03}" if name else f"mockllm/sim-{model:02}"
        spec.created = log.stats.started_at = when.isoformat(timespec="seconds")
        log.stats.completed_at = (when + timedelta(minutes=2)).isoformat(timespec="seconds")
        for usage in (log.stats.model_usage, *(sample.model_usage for sample in log.samples)):
            usage[spec.model] = usage.popitem()[1]
        for sample in log.samples:
            sample.uuid = rng.randbytes(11).hex()
            sample.total_time = sample.working_time = round(2 * rng.lognormvariate(0, 0.4), 3)
            sample.scores["includes"].value = "C" if rng.random() < 0.4 + model / 25 else "I"
        passed = sum(sample.scores["includes"].value == "C" for sample in log.samples)
        log.results.scores[0].metrics["accuracy"].value = passed / SAMPLES
        log.reductions = None
        write_eval_log(log, Path(folder, f"{when:%Y-%m-%dT%H-%M-%S}+00-00_{spec.task}_{spec.task_id}.eval"))


if __name__ == "__main__":
    main(*sys.argv[1:])
