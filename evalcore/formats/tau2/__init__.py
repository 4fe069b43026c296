"""tau2-bench results, in one file or as a folder with a file for each simulation."""

from collections.abc import Iterator
from contextlib import suppress

from evalcore.formats import chat, client, common
from evalcore.formats.causes import cause_of
from evalcore.formats.source import BROKEN, NotAResult, Source, adapter, fingerprint
from evalcore.formats.tau2 import transcript
from evalcore.formats.tau2.models import Results, RewardInfo, Simulation
from evalcore.schema import Detail, Note, Run, Trial

NAME = "tau2"

_NORMAL = ("user_stop", "agent_stop")
_FAILURES = ("max_steps", "timeout", "too_many_errors", "context_window_exceeded", "agent_error")
_SIMULATION_KEYS = ("task_id", "termination_reason")


def read(source: Source) -> list[Run] | None:
    results = source.parse(Results, keys=["info", "simulations"]) or source.parse(
        Results, keys=["info", "simulation_index"]
    )
    if results is None:
        in_folder = source.path.parent.name == "simulations"
        if in_folder and source.parse(Simulation, keys=_SIMULATION_KEYS) is not None:
            raise NotAResult("one tau2 simulation, which counts through the results.json above its folder")
        return None
    info, listed = results["info"], results.get("simulations")
    simulations = enumerate(listed) if listed else _from_folder(source)
    trials = [_trial(simulation, item) for item, simulation in simulations]
    planned = (info.get("num_trials") or 1) * len(results["tasks"])
    if not trials:
        raise NotAResult(f"a tau2 run with none of its {planned} simulations recorded")
    unfinished = len(trials) < planned
    notes = [Note("Unfinished", f"{len(trials)} of {planned} simulations are recorded.", True)] * unfinished
    if zeros := sum(bool(trial.get("unmeasured")) and not trial["uncounted"] for trial in trials):
        notes.append(Note("tau2's figure", f"tau2 counts {zeros} unmeasured simulations as failures."))
    agent, user = info["agent_info"], info.get("user_info")
    run = Run(
        label=agent.get("llm") or agent["implementation"],
        trials=trials,
        suite=f"{NAME} {info['environment_info']['domain_name']}",
        config={
            **client.client_settings(agent.get("llm_args")),
            **{key: info.get(key) for key in ("max_steps", "max_errors", "retrieval_config")},
            "agent": agent["implementation"],
            "user": user and user["implementation"],
            "user model": user and user.get("llm"),
        },
        facts={"model": agent.get("llm"), "tau2 commit": info.get("git_commit")},
        started=results.get("timestamp"),
        notes=notes,
        tasks=[task["id"] for task in results["tasks"]],
        unfinished=unfinished,
        local_ids=True,
    )
    return [run]


def _files(source: Source) -> Iterator[Source]:
    """The simulations of the folder form."""
    if not source.on_disk or not source.has("simulation_index") or source.json["simulation_index"] is None:
        return
    folder = source.path.parent / "simulations"
    # The folder's own stamp changes when a file is added to it.
    source.beside(folder)
    yield from filter(None, map(source.beside, sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]"))))


def _from_folder(source: Source) -> Iterator[tuple[int, Simulation]]:
    for item, file in enumerate(_files(source)):
        # A broken simulation is listed as a problem under its own path.
        with suppress(*BROKEN):
            if simulation := file.parse(Simulation, keys=_SIMULATION_KEYS):
                yield item, simulation


def _trial(simulation: Simulation, item: int) -> Trial:
    reason, verdict = simulation["termination_reason"], simulation.get("reward_info")
    replies = [m for m in simulation.get("messages") or () if m.get("role") == "assistant"]
    usages = [usage for reply in replies if (usage := reply.get("usage"))]
    first_call = next((reply.get("timestamp") for reply in replies if reply.get("tool_calls")), None)
    number, fault = simulation.get("trial"), simulation.get("info") or {}
    said = [reason, fault.get("error_type"), common.as_text(fault.get("error"))]
    error = None if reason in _NORMAL else ": ".join(filter(None, said))
    trial = Trial(
        task=simulation["task_id"],
        repeat=None if number is None else number + 1,
        seed=simulation.get("seed"),
        item=item,
        uid=fingerprint(NAME, simulation["id"], simulation.get("start_time"))
        if simulation.get("id")
        else None,
        wall_ms=common.millis(simulation.get("duration") or None),
        time_to_first_tool_call_ms=common.elapsed_ms(simulation.get("start_time"), first_call),
        prompt_tokens=common.total(usage.get("prompt_tokens") for usage in usages),
        completion_tokens=common.total(usage.get("completion_tokens") for usage in usages),
        cost_usd=simulation.get("agent_cost"),
        error=error,
        uncounted=reason == "infrastructure_error",
    )
    trial.update(common.graded(verdict["reward"] if verdict else 0))
    if verdict and not trial["passed"]:
        trial["failed_expectations"] = common.failed(_components(verdict))
    if reason in _FAILURES or common.overflowed(error or ""):
        return trial
    if reason == "infrastructure_error":
        trial["unmeasured"] = cause_of(error or "")
    elif reason in ("user_error", "unexpected_error"):
        trial["unmeasured"] = "harness crashed"
    elif verdict is None:
        trial["unmeasured"] = "ungraded"
    return trial


def _components(verdict: RewardInfo) -> list[tuple[str, bool | None]]:
    """The parts that the reward is the product of."""
    return [(name, common.is_full(part)) for name, part in (verdict.get("reward_breakdown") or {}).items()]


def detail(source: Source, item: int) -> Detail:
    listed = source.json.get("simulations")
    simulation = listed[item] if listed else list(_files(source))[item].json
    task = {str(t["id"]): t for t in source.json["tasks"]}.get(str(simulation["task_id"]), {})
    messages = transcript.messages(simulation)
    scenario = task.get("user_scenario")
    asked = (scenario.get("instructions") if isinstance(scenario, dict) else scenario) or task.get("ticket")
    if isinstance(asked, dict):
        asked = "\n\n".join(f"{key}: {text}" for key, text in asked.items() if text)
    verdict = simulation.get("reward_info") or {}
    parts = _components(adapter(RewardInfo).validate_python(verdict)) if verdict else []
    return Detail(
        input=common.as_text(asked),
        output=chat.last_reply(messages),
        error=common.as_text((simulation.get("info") or {}).get("error")),
        expectations=[*parts, *transcript.checks(verdict)],
        messages=messages,
        raw=client.without_carriers({k: v for k, v in simulation.items() if k not in ("messages", "ticks")}),
    )
