"""`turnscope compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from turnscope.analysis import compare as comparing
from turnscope.analysis.misses import excerpt
from turnscope.export.saving import REPORT_FORMATS, check_output, save
from turnscope.simulation.spec import parse
from turnscope.sizing.prices import parse_prices
from turnscope_viewer.cli import masking, options
from turnscope_viewer.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from turnscope.export.masking.masker import Masker

REPORTS = (*REPORT_FORMATS, ".png")


def _as_png(comparison: comparing.Comparison) -> bytes:
    from turnscope_viewer.app.display import application

    application(offscreen=True)
    from turnscope_viewer.screens.compare import picture
    from turnscope_viewer.widgets.theme import theme

    theme.apply("light")
    return picture.as_png(picture.draw(picture.rows_of(comparison)))


def _write_reports(
    comparison: comparing.Comparison, paths: tuple[Path, ...], masker: "Masker | None", force: bool
) -> None:
    from turnscope.export import report  # slow to import
    from turnscope.export.masking.sessions import masked_comparison

    shown = masked_comparison(comparison, masker) if masker else comparison
    for path in dict.fromkeys(paths):
        is_picture = path.suffix.lower() == ".png"
        content = _as_png(shown) if is_picture else report.render(shown, path, is_masked=masker is not None)
        save(path, [content], report.recordings_of(comparison), force)
    masking.report_masked(masker)


def _print_scores(comparison: comparing.Comparison) -> None:
    headers = ["~Run", *(f">{header}" for header in comparison.headers)]
    print_table(headers, ([comparison.label(run), *comparison.cells(run)] for run in comparison.runs))
    say()
    for run in comparison.runs:
        for note in [f"failed: {run.error}"] if run.error else run.notes:
            say(f"{comparison.label(run)}: {note}")
    for note in comparison.notes:
        say(note)


def _print_misses(label: str, run: comparing.Run) -> None:
    if not (run.timeline and run.misses):
        return
    timeline = run.timeline
    rows = (
        [
            miss.call,
            miss.fact,
            "certain" if miss.certain else "possible",
            miss.source,
            miss.lost_at,
            miss.use,
            "".join(excerpt(timeline.text(miss.use), miss.fact)),
        ]
        for miss in run.misses
    )
    say()
    headers = [">Call", "Fact", "Miss", ">Held by block", ">Lost at call", ">Used by block", "~Use"]
    print_table(headers, rows, f"Misses of {label}")


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "-s",
    "--strategy",
    "specs",
    multiple=True,
    metavar="SPEC",
    help="Simulate this; repeat it for more.  [default for one file: window(blocks=30), actx]",
)
@click.option("--misses", "with_misses", is_flag=True, help="List every miss, with its evidence.")
@click.option(
    "--report",
    "reports",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT",
    help=f"Also write the comparison to a file: {', '.join(REPORTS)}.",
)
@options.force
@masking.no_mask
@masking.mask_words
@options.scoring
@options.as_json
def compare(
    files: tuple[str, ...],
    specs: tuple[str, ...],
    with_misses: bool,
    reports: tuple[Path, ...],
    force: bool,
    no_mask: bool,
    words: tuple[str, ...],
    opener: options.Opener,
    as_json: bool,
) -> None:
    """Score strategies on a recording, or several recordings against each other: cost against what is lost."""
    specs = specs or (comparing.DEFAULT_SPECS if len(files) == 1 else ())
    for spec in specs:
        parse(spec, opener.setup.plugins)
    if opener.setup.prices:
        parse_prices(opener.setup.prices)
    for path in reports:
        if path.suffix.lower() not in REPORTS:
            raise click.BadParameter(f"{path} must end in one of {', '.join(REPORTS)}.", param_hint="--report")
        check_output(path, [Path(file) for file in files], force=force)
    masker = masking.masker_for(not no_mask, words) if reports or words else None
    comparison = comparing.compare([opener.session(file) for file in files], specs)
    if reports:
        _write_reports(comparison, reports, masker, force)
    if as_json:
        figures = comparison.as_json()
        for row, run in zip(figures["runs"], comparison.runs, strict=True) if with_misses else ():
            row["misses"] = [miss._asdict() for miss in run.misses or ()]
        print_json(figures)
        return
    _print_scores(comparison)
    for run in comparison.runs if with_misses else ():
        _print_misses(comparison.label(run), run)
