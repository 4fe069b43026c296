"""Options and steps that several commands share."""

import errno
import gc
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore import locations

if TYPE_CHECKING:
    from evalcore.analysis.axes import Weights
    from evalcore.results import Results
    from evalcore.views.blocks import Block

_EXISTING = click.Path(exists=True, path_type=Path)
paths_argument = click.argument("paths", nargs=-1, type=_EXISTING, metavar="[PATH]...")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
weights_option = click.option(
    "--weights",
    default="0.4,0.3,0.2",
    show_default=True,
    metavar="T,L,P",
    help="What tool accuracy, loop avoidance and passing weigh in the composite.",
)


def load_paths(paths: Sequence[Path]) -> "Results":
    # Loading makes many objects and no garbage, so looking for some only costs time.
    gc.disable()
    from evalcore.store.load import load

    if not paths:
        if (default := locations.default_results()) is None or not default.exists():
            raise click.UsageError("give a PATH: $EVALCORE_RESULTS names none, and there is no ./results")
        paths = [default]
    workers = min(3, (os.cpu_count() or 1) - 1)
    try:
        if not sys.stderr.isatty():
            return load(paths, workers=workers)
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Reading results", total=None)
            return load(
                paths,
                workers=workers,
                progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
    finally:
        gc.freeze()
        gc.enable()


def parse_weights(text: str) -> "Weights":
    from evalcore.analysis.axes import Weights

    try:
        return Weights.parse(text)
    except ValueError:
        raise click.BadParameter(
            "give three weights of 0 or more, such as 0.4,0.3,0.2", param_hint="--weights"
        ) from None


def refuse_to_overwrite(output: Path, loaded: "Sequence[Results]", option: str) -> None:
    """Of the files that were read, or could not be, only an earlier export may be replaced by a new one."""
    from evalcore.store.catalog import is_export

    if not output.is_file():
        return
    names, exporting = {output.name, output.resolve().name}, click.get_current_context().info_name == "export"
    for catalog in (results.origin.catalog for results in loaded):
        for file in catalog.files:
            same = os.path.basename(file) in names and os.path.exists(file) and output.samefile(file)
            if same and not (exporting and is_export(catalog, file)):
                raise click.BadParameter(
                    f"{output} holds results, or may; choose another name", param_hint=option
                )


def print_json(value: Any) -> None:
    with _printing():
        click.echo(json.dumps(value, indent=2, allow_nan=False))


def show(blocks: "Iterable[Block]") -> None:
    from evalcore.views import terminal

    with _printing():
        terminal.show(blocks)


@contextmanager
def _printing() -> Iterator[None]:
    """End quietly if the reader has left, which Windows calls an invalid argument."""
    try:
        yield
    except OSError as error:
        # Python would try again to write what is left as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in (errno.EPIPE, errno.EINVAL):
            sys.exit(1)
        raise click.ClickException(f"cannot write the output: {error.strerror}") from None
