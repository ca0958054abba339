"""`turnscope tune`."""

import os

import click
from rich.console import Console
from rich.progress import Progress

from turnscope.analysis.advice.ranking import DEFAULT_BUDGET, Setting
from turnscope.analysis.advice.wording import Advice, cost_change
from turnscope.analysis.difference import miss_range
from turnscope.simulation.terms import RECORDED
from turnscope.sizing.prices import money
from turnscope.text import plural
from turnscope.tuning import sweep
from turnscope_viewer.cli import options
from turnscope_viewer.cli.output import print_json, print_table, say


def _percent(context: click.Context, parameter: click.Parameter, value: str) -> float:
    try:
        return float(value.removesuffix("%"))
    except ValueError:
        raise click.BadParameter(f"{value!r} is no percentage; write 1 or 2.5%.") from None


def _print_settings(advice: Advice) -> None:
    counts_misses = advice.ranking.recorded.calls_with_miss is not None
    headers = ["~Setting", ">Input cost", ">vs recorded", ">If harsh", ">Compactions"]
    if counts_misses:
        headers.append(">Calls with a miss")

    def cells(setting: Setting) -> list[str]:
        is_recorded = setting.spec == RECORDED
        role = advice.role_of(setting)
        row = [
            f"{setting.spec}  ({role.lower()})" if role else setting.spec,
            money(setting.cost, advice.ranking.cost_unit),
            "" if is_recorded else str(advice.ranking.difference(setting)),
            "" if is_recorded else cost_change(setting.harsh_saving),
            f"{setting.compactions:,}",
        ]
        if counts_misses:
            row.append(miss_range(setting.calls_with_miss) if setting.calls_with_miss else "not counted")
        return row

    print_table(headers, map(cells, advice.listed))


def _print_advice(advice: Advice) -> None:
    ranking = advice.ranking
    setting = advice.setting
    say(f"{advice.agent}: {plural(len(ranking.recordings), 'recording')}, {plural(ranking.calls, 'call')}.\n")
    say(f"{advice.headline}.")
    say(advice.reason)
    if setting and (snippet := setting.option.snippet):
        say(f"\nIn {snippet.file} (checked with {snippet.agent} {snippet.version}):\n")
        say(snippet.text)
        say(f"\n{snippet.how}")
    for line in (advice.aside, *advice.checks):
        if line:
            say(line)
    if len(advice.listed) > 1:
        say()
        _print_settings(advice)
    say()


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE_OR_FOLDER...")
@click.option(
    "--extra-misses",
    "budget",
    default=f"{DEFAULT_BUDGET:g}",
    show_default=True,
    metavar="PERCENT",
    callback=_percent,
    help="How many more calls may have a miss, in percent of all calls.",
)
@click.option(
    "-s", "--strategy", "specs", multiple=True, metavar="SPEC", help="Try these in place of the agent's own settings."
)
@options.scoring_without_a_model
@options.as_json
def tune(paths: tuple[str, ...], budget: float, specs: tuple[str, ...], opener: options.Opener, as_json: bool) -> None:
    """Advise a setting of your agent that reliably saves, ready to paste. It changes no file. Ctrl+C cancels."""
    # Standard input, one session of a file and a subagent are for the opener to find.
    picks_one = opener.session_id is not None or opener.subagent
    sources: list[sweep.Source] = [opener.session(path) if picks_one or _is_stream(path) else path for path in paths]
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Trying settings", total=1)
        tuning = sweep.tune(
            sources,
            opener.setup,
            budget,
            specs,
            format=opener.format,
            options=opener.options,
            on_progress=lambda share: bar.update(task, completed=share),
        )
    for file, error in tuning.skipped.items():
        say(f"skipped: {error}" if os.path.basename(file) in error else f"skipped {file}: {error}", err=True)
    for advice in tuning.by_agent:
        for spec, error in advice.ranking.failed.items():
            say(f"{spec} is not ranked, since it failed on {error}", err=True)
    if as_json:
        print_json(tuning.as_json())
        return
    for advice in tuning.by_agent:
        _print_advice(advice)
    for note in dict.fromkeys(note for advice in tuning.by_agent for note in advice.notes):
        say(note)


def _is_stream(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))
