"""A gate's decision, for a terminal or a CI summary."""

import re

from evalcore.analysis.compare import Comparison
from evalcore.analysis.gate import Exit, Gate
from evalcore.views import verdicts
from evalcore.views.blocks import Notice
from evalcore.views.terminal import inert


def notices(decision: Gate, found: Comparison | None) -> list[Notice]:
    lines = [
        f"{reason[0].upper()}{reason[1:]}." if reason.startswith("the ") else reason
        for reason in decision.reasons
    ]
    if decision.undetected_drop is not None:
        drop = f"{decision.undetected_drop * 100:.1f} points"
        lines = [
            f"A drop of up to {drop} could have been missed."
            if decision.undetected_drop
            else "Any drop is ruled out."
        ]
    head = {
        Exit.PASSED: Notice("good", "Passed: no regression found.", lines),
        Exit.REGRESSED: Notice("bad", "Failed: regression.", lines),
        Exit.COULD_NOT_MEASURE: Notice("warning", "Could not measure.", lines),
    }[decision.exit]
    if found is None:
        return [head]
    verdict = verdicts.notice(found)
    if decision.exit == Exit.COULD_NOT_MEASURE and found.verdict != "withheld":
        verdict = verdict._replace(tone="neutral", title=f"On what was measured: {verdict.title}")
    return [head, verdict]


def markdown(decision: Gate, found: Comparison | None) -> str:
    """The details stand in a code block: CI summaries turn bare addresses and @names in prose into links."""
    head, *rest = notices(decision, found)
    details = inert("\n".join([*head.lines, *(line for n in rest for line in ("", n.title, *n.lines))]))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", details))])
    return f"### evalcore gate: {head.title}\n\n{fence}text\n{details}\n{fence}\n\n"
