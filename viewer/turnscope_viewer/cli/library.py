"""`turnscope list`, `search`, `folders` and `index`: all the user's recordings."""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from turnscope.errors import TurnscopeError
from turnscope.library import places
from turnscope.library.cleanup import forget_deleted
from turnscope.library.rows import Key, Row, descendants
from turnscope.library.scan import Folders, Skipped, scan
from turnscope.library.search import search as search_library
from turnscope.library.words import cost_in_words, peak_in_words, project_name
from turnscope.store import index as indexes
from turnscope.text import plural
from turnscope.userdata import store
from turnscope_viewer.cli import options
from turnscope_viewer.cli.output import print_json, print_table, say

_folders = click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False))
_COLUMNS = ("date", "title", "project", "agent", "calls", "peak", "compactions", "cost")
_SKIPPED_LISTED = 20


def given_folders(folders: tuple[str, ...]) -> Folders:
    if not folders and not store.folders():
        say("No folder is chosen. `turnscope folders` offers some, and `turnscope folders add` takes one.", err=True)
    return folders or None


def _day(seconds: float) -> str | None:
    with suppress(ValueError, OverflowError, OSError):
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
    return None


@click.command("list")
@_folders
@click.option("--sort", type=click.Choice(_COLUMNS), default="date", show_default=True, help="Largest or A first.")
@click.option("--subagents", is_flag=True, help="List each session's subagents under it.")
@options.as_json
def list_recordings(folders: tuple[str, ...], sort: str, subagents: bool, as_json: bool) -> None:
    """The recordings in the folders that you chose, or in FOLDERS."""
    found = scan(given_folders(folders))
    rows = [row for row in found.rows if getattr(row, sort) is not None]
    if sort in ("title", "project", "agent"):
        rows.sort(key=lambda row: getattr(row, sort).casefold())
    else:
        rows.sort(key=lambda row: -getattr(row, sort))
    rows += [row for row in found.rows if getattr(row, sort) is None]
    report_skipped(found.skipped)
    if found.warning:
        say(found.warning, err=True)
    if as_json:
        skipped = [item._asdict() for item in found.skipped]
        print_json({"recordings": list(map(_row_json, rows)), "skipped": skipped, "read": found.read})
        return
    print_table(
        ("Date", "Agent", "Project", ">Calls", ">Peak", ">Compactions", ">Cost", "~Title", "File"),
        (cells for row in rows for cells in _lines(row, with_subagents=subagents)),
    )
    nested = sum(1 for row in rows for _ in descendants(row))
    count = plural(len(rows), "recording")
    if nested:
        count += f" with {plural(nested, 'subagent')}{'' if subagents else ' (--subagents lists them)'}"
    say(f"{count}. Cost is the whole bill at API prices. ~ marks an estimate, and ≥ a bill that lacks something.")


def report_skipped(skipped: list[Skipped]) -> None:
    for path, cause in skipped[:_SKIPPED_LISTED]:
        say(f"skipped: {cause if cause.startswith(path) else f'{path}: {cause}'}", err=True)
    if len(skipped) > _SKIPPED_LISTED:
        say(f"skipped: {len(skipped) - _SKIPPED_LISTED:,} more; --json lists them all", err=True)


def _row_json(row: Row) -> dict[str, Any]:
    fields = row._asdict()
    del fields["spawned"], fields["dated"]
    return fields | {
        "curve": list(row.curve),
        "at_least": row.at_least,
        "subagents": list(map(_row_json, row.subagents)),
    }


def _lines(row: Row, *, with_subagents: bool, depth: int = 0) -> Iterator[tuple[Any, ...]]:
    title = (row.title or "")[:60]
    yield (
        _day(row.date),
        row.agent,
        project_name(row.project),
        row.calls,
        peak_in_words(row, "{:,}".format),
        row.compactions,
        cost_in_words(row),
        f"{'  ' * (depth - 1)}↳ {title}" if depth else title,
        _place(row.key),
    )
    if with_subagents:
        for child in row.subagents:
            yield from _lines(child, with_subagents=True, depth=depth + 1)


def _place(key: Key) -> str:
    """As another command takes it."""
    path, session = key
    return path if session is None else f"{path} --session {shlex.quote(session)}"


@click.command()
@click.argument("text")
@_folders
@click.option("--max", "limit", type=click.IntRange(1, 10**9), default=100, show_default=True, help="Hits listed.")
@click.option("--no-scan", is_flag=True, help="Do not look for changed files first.")
@options.as_json
def search(text: str, folders: tuple[str, ...], limit: int, no_scan: bool, as_json: bool) -> None:
    """The blocks that hold every word of TEXT, in the folders that you chose or in FOLDERS."""
    found = search_library(text, given_folders(folders), limit, rescan=not no_scan)
    if found.warning:
        say(found.warning, err=True)
    if as_json:
        hits = [{**hit._asdict(), "snippet": "".join(hit.snippet)} for hit in found.hits]
        print_json({"hits": hits, "more": found.more})
        return
    for before, hit in zip([None, *found.hits], found.hits, strict=False):
        if before is None or before.key != hit.key:
            say(f"{_place(hit.key)}  {hit.title or ''}".replace("\n", " "))
        say(f"  call {hit.call}, block {hit.block}, {hit.shown_kind}: {''.join(hit.snippet)}")
    say(f"The first {limit:,} hits; --max lists more." if found.more else f"{plural(len(found.hits), 'hit')}.")


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def folders(ctx: click.Context, as_json: bool) -> None:
    """The folders on offer, and those that the library reads."""
    if ctx.invoked_subcommand:
        return
    found = places.folders()
    if as_json:
        print_json({"folders": [{**folder._asdict(), "path": str(folder.path)} for folder in found]})
        return
    rows = (("yes" if f.chosen else "no", f.agent, "yes" if f.exists else "no", f.path) for f in found)
    print_table(("Read", "Agent", "Exists", "Folder"), rows)


def _named(name: str) -> str:
    """An agent's name stands for its folder."""
    offered = {folder.agent.lower().replace(" ", "-"): str(folder.path) for folder in places.folders() if folder.agent}
    return name if os.path.isdir(name) else offered.get(name.lower().replace(" ", "-"), name)


@folders.command()
@click.argument("names", nargs=-1, required=True, metavar="FOLDER...")
def add(names: tuple[str, ...]) -> None:
    """Read these folders. An agent's name, such as claude-code, stands for its folder."""
    for folder in map(_named, names):
        store.add_folder(folder)
        say(f"The library now reads {folder}.")


@folders.command()
@click.argument("names", nargs=-1, required=True, metavar="FOLDER...")
def remove(names: tuple[str, ...]) -> None:
    """Stop reading these folders."""
    for folder in map(_named, names):
        if not store.remove_folder(folder):
            raise TurnscopeError(f"{folder} is not among the library's folders.")
        say(f"The library no longer reads {folder}.")


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def index(ctx: click.Context, as_json: bool) -> None:
    """The size of the index, and its cap."""
    if ctx.invoked_subcommand:
        return
    forget_deleted()
    size = indexes.size()
    library = indexes.library_size()
    cap = indexes.cap()
    folder = indexes.folder_path()
    if as_json:
        print_json({"bytes": size, "library_bytes": library, "cap_bytes": cap, "folder": str(folder)})
        return
    say(f"The index in {folder} takes {size / 1e6:,.1f} MB, {library / 1e6:,.1f} MB of it for the library.")
    say(f"Its cap is {cap / 1e6:,.0f} MB; TURNSCOPE_INDEX_MB sets it.")


@index.command()
def clear() -> None:
    """Delete the index and the cached replies of models. Notes, watches, strategies and folders stay."""
    before = indexes.size() + indexes.replies_size()
    indexes.clear()
    left = indexes.size() + indexes.replies_size()
    if left and left == before:
        raise TurnscopeError(f"The index in {indexes.folder_path()} cannot be deleted: it is read-only or in use.")
    say(f"Freed {max(before - left, 0) / 1e6:,.1f} MB.")
