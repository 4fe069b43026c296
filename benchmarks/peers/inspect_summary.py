"""Inspect's own way to a table: `inspect_summary.py DIR` prints each model's figures over scored samples."""

import json
import sys

from inspect_ai.analysis import EvalModel, SampleSummary, samples_df


def main(folder: str) -> None:
    samples = samples_df(folder, columns=[*EvalModel, *SampleSummary], quiet=True)
    scored = samples[samples["score_includes"].notna()]
    scores = (
        scored.assign(arm=scored["model"], passed=scored["score_includes"] == "C")
        .groupby("arm", as_index=False)
        .agg(measured_runs=("passed", "size"), passed_runs=("passed", "sum"))
    )
    print(json.dumps({"arms": scores.to_dict("records")}))


if __name__ == "__main__":
    main(*sys.argv[1:])
