import json
import runpy
from pathlib import Path

from evalcore import compare, load, locations, score_arms
from evalcore.analysis.shifts import steadiness


def test_the_simulated_files_are_what_the_script_makes():
    made = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "make_sample.py"))["documents"]()
    folder = locations.SAMPLE / "simulated"

    stored = {
        p.relative_to(folder).as_posix(): json.loads(p.read_text("utf-8")) for p in folder.rglob("*.json")
    }

    assert stored == made and all(document["simulated"] for document in stored.values())
    assert sum(path.stat().st_size for path in locations.SAMPLE.rglob("*")) < 3_000_000


def test_the_sample_shows_each_thing_that_its_readme_promises():
    results = load(locations.SAMPLE)
    scores = score_arms(results).set_index("arm")
    finch = scores.loc["sim-finch-8b"]

    assert not results.problems and set(results.runs["format"]) == {"eval-core", "gglib"}
    assert compare(results, "sim-finch-8b", "sim-heron-70b").verdict == "better"
    assert compare(results, "sim-finch-8b", "sim-finch-8b-q4").verdict == "unresolved"
    assert scores.loc[["sim-kestrel-api", "sim-osprey-13b"], "state"].tolist() == [
        "partly_unmeasured",
        "empty_column",
    ]
    assert scores.at["sim-kestrel-api", "transport_retries"] > 0
    assert finch["mean_time_to_first_token_ms"] > 5 * finch["median_time_to_first_token_ms"]
    assert [f"{s.at:%m-%d}" for s in steadiness(results)["sim-nightly · temperature=0.2"].shifts] == ["11-14"]
