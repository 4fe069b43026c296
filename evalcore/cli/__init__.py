"""The `evalcore` command. Each command imports what it needs, so that `--help` answers at once."""

import io
import os
import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalcore import locations, process
from evalcore.cli import comparing
from evalcore.cli.shared import (
    json_option,
    load_paths,
    parse_weights,
    paths_argument,
    print_json,
    refuse_to_overwrite,
    show,
    weights_option,
)

if TYPE_CHECKING:
    from evalcore.results import Results


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="evalcore-dashboard")
def main() -> None:
    """Score and compare LLM-agent eval results. A PATH is a file, or a directory read recursively."""
    process.tune()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


main.add_command(comparing.compare)
main.add_command(comparing.gate)


@main.command()
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--expose-results-to-network",
    "host",
    metavar="HOST",
    help="Listen on HOST, a name or address of this machine, instead of loopback. There is no login: "
    "anyone who can reach it can read every result, prompt and transcript.",
)
def serve(paths: Sequence[str], port: int | None, no_browser: bool, host: str | None) -> None:
    """Open the dashboard. Without a PATH: $EVALCORE_RESULTS, else ./results, else the sample."""
    flags = [f"--server.port={port}"] * bool(port) + ["--server.headless=true"] * no_browser
    if host:
        if host in ("0.0.0.0", "::"):
            raise click.BadParameter("give the name or address that browsers will use, not a wildcard")
        os.environ["EVALCORE_EXPOSE_RESULTS"] = host
        flags += [
            f"--{key}={host}" for key in ("server.address", "server.allowedHosts", "browser.serverAddress")
        ]
    sys.argv = ["streamlit", "run", str(locations.DASHBOARD / "app.py"), *flags, "--", *paths]
    runpy.run_module("streamlit", run_name="__main__")


@main.command()
@paths_argument
@weights_option
@json_option
def summary(paths: Sequence[Path], weights: str, as_json: bool) -> None:
    """Score every arm."""
    results, chosen = load_paths(paths), parse_weights(weights)
    if as_json:
        from evalcore.analysis.frames import records
        from evalcore.analysis.scores import score_arms

        listed = {"problems": results.problems, "not_results": results.not_results}
        files = {key: list(map(vars, found)) for key, found in listed.items()}
        print_json({"arms": records(score_arms(results, weights=chosen)), **files})
    else:
        from evalcore.views import summary

        show(summary.summary(results, chosen))


@main.command()
@paths_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    show_default=True,
)
@click.option("--no-transcripts", is_flag=True, help="Leave out transcripts, inputs and outputs.")
@weights_option
def report(paths: Sequence[Path], output: Path, no_transcripts: bool, weights: str) -> None:
    """Write one offline HTML file."""
    from evalcore.report import write_report

    results = load_paths(paths)
    with _writing(output, results):
        write_report(results, output, transcripts=not no_transcripts, weights=parse_weights(weights))


@main.command()
@paths_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="A .csv, .jsonl or .parquet file.",
)
def export(paths: Sequence[Path], output: Path) -> None:
    """Write the trials as a table."""
    from evalcore.views.export import export_trials

    results = load_paths(paths)
    with _writing(output, results):
        export_trials(results, output)


@contextmanager
def _writing(output: Path, results: "Results") -> Iterator[None]:
    from evalcore.files import is_stream
    from evalcore.views import flags

    refuse_to_overwrite(output, [results], "-o")
    try:
        yield
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="-o") from None
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        raise click.ClickException(f"cannot write {output}: {error.strerror}") from None
    with redirect_stdout(sys.stderr if is_stream(output) else sys.stdout):
        show([*flags.unreadable(results.problems), f"Wrote {output}"])
