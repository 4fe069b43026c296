"""Run a suite: every case once for each seed, one at a time so that none disturbs another's timing."""

import inspect
import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from evalcore.formats.source import adapter
from evalcore.recording.attempts import Agent, Attempts, Plan
from evalcore.recording.cases import Case, load_cases
from evalcore.recording.meta import RunMeta
from evalcore.recording.recorder import Recorder, RunResults
from evalcore.recording.trial import Limits
from evalcore.schema import Int64
from evalcore.views.terminal import inert


def run_suite(
    agent: Agent,
    cases: Iterable[Case] | str | os.PathLike[str],
    meta: RunMeta | None = None,
    *,
    seeds: Iterable[int | None] | None = None,
    time_budget_s: float | None = None,
    max_turns: int | None = None,
    max_repeats: int | None = 3,
    retries: int = 2,
    retry_wait_s: float = 0.5,
    progress: bool = True,
) -> RunResults:
    """Call `agent(instruction, trial)`, plain or async, on each case, and grade the text that it returns.

    `cases` may be the path of case files. Each seed is one record, saved and sent as it finishes.
    The time budget is for one attempt. `max_turns` limits turns of tool calls, and `max_repeats=None` turns
    the loop and stagnation guards off. `retries` is for transport failures only.

    On Ctrl-C the seed under way is saved and `KeyboardInterrupt` goes on, with a `results` attribute.
    """
    suite, suite_name = _suite(cases)
    passes = _passes(seeds)
    _check_agent(agent)
    limits = Limits(time_budget_s=time_budget_s, max_turns=max_turns, max_repeats=max_repeats)
    plan = Plan(
        agent=agent, meta=meta or RunMeta(), limits=limits, retries=retries, retry_wait_s=retry_wait_s
    )
    recorder = Recorder(plan.meta, model=getattr(agent, "__name__", "agent"), cases_dir=suite_name)
    try:
        with _progress_bar(progress) as bar:
            bar.add_task("", total=len(suite) * len(passes), tally=Counter())
            for seed in passes:
                _run_pass([Attempts(plan, case, seed) for case in suite], recorder, bar)
    except KeyboardInterrupt as interrupt:
        # Returning would let a script that runs several arms go on to the next.
        vars(interrupt)["results"] = results = recorder.results()
        for path in results.paths:
            interrupt.add_note(f"Saved {path}")
        raise
    return recorder.results()


def _run_pass(trials: Sequence[Attempts], recorder: Recorder, bar: Progress) -> None:
    outcomes: list[dict[str, Any]] = []
    task = bar.tasks[0]
    try:
        for trial in trials:
            bar.update(task.id, description=inert(trial.case.name)[:40])
            outcomes.append(done := trial.run())
            verdict = "unmeasured" if done["unmeasured"] else "passed" if done["passed"] else "failed"
            task.fields["tally"][verdict] += 1
            bar.advance(task.id)
    except KeyboardInterrupt:
        # With every case in it, the record stays in the same suite as the finished ones.
        recorder.keep(outcomes + [trial.interrupted() for trial in trials[len(outcomes) :]])
        recorder.publish(send=False)
        raise
    recorder.keep(outcomes)
    recorder.publish()


def _progress_bar(wanted: bool) -> Progress:
    tally = ", ".join(f"{{task.fields[tally][{word}]}} {word}" for word in ("passed", "failed", "unmeasured"))
    return Progress(
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn(tally + "  {task.description}", markup=False),
        console=Console(stderr=True),
        disable=not (wanted and sys.stderr.isatty()),
        transient=True,
        refresh_per_second=4,
        # What the agent prints into a pipe has to stay in that pipe.
        redirect_stdout=sys.stdout.isatty(),
    )


def _suite(cases: Iterable[Case] | str | os.PathLike[str]) -> tuple[list[Case], str]:
    """The cases, and the name of the directory or file that they came from."""
    if isinstance(cases, str | os.PathLike):
        suite, name = load_cases(cases), os.path.basename(os.path.abspath(cases))
    else:
        suite, name = adapter(list[Case]).validate_python(list(cases)), ""
    if not suite:
        raise ValueError("there are no cases to run")
    _refuse_twins("case name", [case.name for case in suite])
    return suite, name


def _passes(seeds: Iterable[int | None] | None) -> list[int | None]:
    if isinstance(seeds, int | str):
        raise TypeError("seeds takes the seeds themselves, as in seeds=[1, 2, 3]")
    passes = adapter(list[Int64 | None]).validate_python([] if seeds is None else list(seeds))
    _refuse_twins("seed", [seed for seed in passes if seed is not None])
    return passes or [None]


def _refuse_twins(what: str, values: Sequence[object]) -> None:
    if twins := [value for value, times in Counter(values).items() if times > 1]:
        raise ValueError(f"the {what} {twins[0]!r} is used twice, so its trials could not be told apart")


def _check_agent(agent: Agent) -> None:
    try:
        inspect.signature(agent, follow_wrapped=False).bind("instruction", "trial")
    except TypeError as error:
        raise TypeError(f"the agent must be callable as agent(instruction, trial): {error}") from None
    except ValueError:
        pass  # Compiled functions need not have a signature.
