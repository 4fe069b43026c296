"""Files that could not be read, trials that were not measured, and retries."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evalcore.analysis import health
from evalcore.analysis.trials import trial_ids
from evalcore.results import Results
from evalcore.schema import Problem
from evalcore.views import units
from evalcore.views.blocks import Block, Column, Heading, Table, number_column, url


def files_table(name: str, problems: Sequence[Problem]) -> Table:
    frame = pd.DataFrame(
        [(problem.path, problem.message) for problem in problems], columns=["path", "message"]
    )
    return Table(name, frame, [Column("path", "File", kind="long"), Column("message", "Why", kind="long")])


def view(results: Results) -> Iterator[Block]:
    colours = results.arms[["colour"]]
    causes = health.unmeasured_causes(results).join(colours, on="arm")
    causes = causes.assign(id=trial_ids(results, causes["row"].tolist()))
    cause_columns = [
        Column("arm", "Arm", kind="arm"),
        Column("cause", "Cause", help="Never reached, interrupted, harness crashed or ungraded."),
        number_column("trials", "Trials", "Unmeasured trials with this cause."),
        number_column(
            "inferred", "Inferred", "Of those, the ones that the file does not itself mark as unmeasured."
        ),
        Column(
            "error",
            "Typical error",
            lambda text: units.clipped(text, 200),
            kind="long",
            link=lambda row: url("trial", id=row["id"]),
        ),
    ]
    run_columns = [
        Column("started", "When", units.moment, link=lambda run: url("runs", run=run["run"])),
        Column("arm", "Arm", kind="arm"),
        number_column("trials", "Trials"),
        Column("path", "File", kind="long"),
    ]
    retry_columns = [
        Column("arm", "Arm", kind="arm"),
        number_column("retries", "Retries", "Attempts thrown away because the model could not be reached."),
        number_column("retried", "Trials retried", "Trials with at least one retry."),
        number_column("lost", "Still unmeasured", "Retried trials that never got through."),
    ]
    sections = {
        "Files that could not be read": files_table("problems", results.problems),
        "Unmeasured trials by arm and cause": Table("unmeasured", causes, cause_columns),
        "Runs that measured nothing": Table("empty-runs", health.empty_runs(results)[::-1], run_columns),
        "Transport retries": Table("retries", health.retries(results).join(colours, on="arm"), retry_columns),
        "Files that are not results": files_table("not-results", results.not_results),
    }
    for title, table in sections.items():
        yield Heading(title, "" if len(table.frame) else "None")
        if len(table.frame):
            yield table
