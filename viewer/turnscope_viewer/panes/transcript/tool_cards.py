"""The card of a tool call: its heading, then its diff, its arguments and its result. No Qt."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from turnscope.jsontypes import Json
from turnscope.model import block_text
from turnscope.model.block_text import as_text
from turnscope.model.log import Log
from turnscope.model.timeline import Timeline
from turnscope.text import short_number
from turnscope.tools.call import ToolCall
from turnscope.tools.kinds import Tool
from turnscope_viewer.panes.content.cards import (
    Card,
    Depth,
    Line,
    Link,
    Piece,
    Text,
    TextLimit,
    capped,
    join_present,
    mapping,
    pairs,
    without_folder,
)
from turnscope_viewer.panes.content.edit_diff import edit_diff
from turnscope_viewer.panes.transcript.part_cards import (
    CODE_LIMITS,
    code,
    file_pieces,
    files_of,
    indented_json,
    link_to_rest,
)
from turnscope_viewer.widgets.previews import values_line

_SCRIPT_ARGUMENTS = ("command", "cmd", "code")
_DIFF_PEEK = TextLimit(lines=12, characters=900)
_MOST_FILES = 12
_MOST_PAIRS = 6
_LONGEST_PARSED_ARGUMENTS = 4000
_STILL_RUNNING_SECONDS = 600
_STATUS_WORDS_AND_TONES = {
    "pending": ("pending", "warning"),
    "running": ("running", "accent"),
    "waiting": ("waiting", "warning"),
    "error": ("failed", "error"),
    "cancelled": ("cancelled", "warning"),
}


def tool_card(part: Json, number: int, depth: Depth, timeline: Timeline, until: int | None) -> Card:
    """The card of the tool call in row `number`, as it stood after the event `until` (None: at the end)."""
    log = timeline.log
    row = log.outline.rows[number]
    name = as_text(part["detail"].get("name")) or "tool"
    arguments = block_text.arguments(part)
    call = ToolCall(log.agent.tools, name, arguments)
    headline = _headline(call, arguments)
    state = as_text(part.get("status"))
    status_word, status_tone = _STATUS_WORDS_AND_TONES.get(state, ("", "muted"))
    if state in ("pending", "running") and _is_left_unanswered(log, number, until):
        status_word, status_tone = "no result recorded", "muted"
    size = short_number(timeline.block_size(row.result)) if row.result and state == "complete" else ""
    card = Card(
        name,
        tone="tool_call",
        summary=without_folder(headline, log.info.cwd),
        status=join_present(" · ", status_word, _duration(part.get("timing")), size) or state,
        status_tone=status_tone,
        link=Link("Open subagent", "subagent", number) if row.subagent else None,
        fill="raised",
        font="mono",
        unfolded=depth != Depth.FOLDED,
    )
    if depth == Depth.FOLDED:
        return card

    diff = edit_diff(call.edits) if call.action != "write" else ""
    if diff:
        card.body += _diff_pieces(diff, depth, row.block)
    diff_is_enough = bool(diff) and depth == Depth.PEEK
    if not diff_is_enough:
        card.body += _argument_pieces(call, name, arguments, depth, row.block)

    result = part["detail"].get("result")
    failed = state == "error"
    if result is None or (diff_is_enough and not failed):
        return card
    text, _ = block_text.result_pieces(result)
    files = files_of(log.outline, number, part, until)[:_MOST_FILES]
    running = mapping(result).get("type") == "in-progress"
    empty = not text and not files
    if card.body or running or empty:
        card.body.append(Line(_result_caption(failed=failed, running=running, empty=empty)))
    if text:
        language = "" if failed else result_language(log.agent.tools, name, arguments, text)
        result_block = 0 if running else row.result
        card.body += code(text, depth, result_block, language=language, tone="error" if failed else "text")
    for file in files:
        card.body += file_pieces(file, depth)
    return card


def _is_left_unanswered(log: Log, number: int, until: int | None) -> bool:
    """Whether the recording says no more of this row, and has not been written to for a while."""
    if until is not None and until < log.outline.events_of(number)[-1]:
        return False
    return log.fingerprint is not None and time.time() - log.fingerprint.modified / 1e9 > _STILL_RUNNING_SECONDS


def result_language(tools: Mapping[str, Tool], tool: str, arguments: Any, result: str) -> str:
    """What to highlight a result as: the path of the file that the call read, "json", or "" for plain text."""
    if len(as_text(arguments)) < _LONGEST_PARSED_ARGUMENTS:
        uses = ToolCall(tools, tool, arguments).files
        if uses and uses[0].action == "read" and uses[0].pure:
            return uses[0].path
    return "json" if result.startswith(('{"', "[{", "{\n", "[\n")) else ""


def _headline(call: ToolCall, arguments: Any) -> str:
    """The call's main argument. If it has none, the values of all its arguments."""
    headline = call.headline
    if isinstance(arguments, dict) and headline.startswith("{"):
        return values_line(arguments)
    return headline


def _duration(timing: Any) -> str:
    try:
        seconds = (datetime.fromisoformat(timing["end"]) - datetime.fromisoformat(timing["start"])).total_seconds()
    except (KeyError, TypeError, ValueError):
        return ""
    if seconds <= 0:  # a log with one time for both does not know how long it took
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min"


def _result_caption(*, failed: bool, running: bool, empty: bool) -> str:
    if failed:
        return "Error"
    if running:
        return "Output so far"
    return "No output" if empty else "Result"


def _diff_pieces(diff: str, depth: Depth, block: int) -> list[Piece]:
    if depth == Depth.PEEK:
        return capped(Text(diff, "diff"), _DIFF_PEEK, link_to_rest(diff, depth))
    more = Link("Open in the inspector", "edit", block) if block else link_to_rest(diff, depth)
    return capped(Text(diff, "diff"), CODE_LIMITS[depth], more)


def _argument_pieces(call: ToolCall, tool: str, arguments: Any, depth: Depth, block: int) -> list[Piece]:
    """The short arguments as a table or as JSON, then each long one in a box of its own, where it can be read."""
    if not isinstance(arguments, dict):
        text = as_text(arguments)
        language = "json" if text.startswith(("{", "[")) else ""
        return code(text, depth, block, language=language) if text else []

    is_peek = depth == Depth.PEEK
    if is_peek:  # Leave out what the heading shows already.
        headline = _headline(call, arguments)
        arguments = {key: value for key, value in arguments.items() if value != headline or key in _SCRIPT_ARGUMENTS}
    most_long = 1 if is_peek else 4
    long_keys = [key for key, value in arguments.items() if _needs_own_box(key, value)][:most_long]
    short = {key: value for key, value in arguments.items() if key not in long_keys}

    pieces: list[Piece] = []
    if arguments and not is_peek:
        pieces.append(Line("Arguments"))
    if short and is_peek and _fits_in_a_peek(short):
        pieces.append(pairs(short))
    elif short:
        pieces += code(indented_json(short), depth, block, language="json")
    for key in long_keys:
        if len(arguments) > 1:
            pieces.append(Line(key))
        pieces += code(arguments[key], depth, block, language=_argument_language(call, tool, key))
    return pieces


def _needs_own_box(key: str, value: Any) -> bool:
    return isinstance(value, str) and (key in _SCRIPT_ARGUMENTS or "\n" in value or len(value) > 200)


def _fits_in_a_peek(arguments: Json) -> bool:
    return len(arguments) <= _MOST_PAIRS and len(as_text(arguments)) < CODE_LIMITS[Depth.PEEK].characters


def _argument_language(call: ToolCall, tool: str, key: str) -> str:
    if key == "code":
        return tool  # A tool that runs code is usually named after its language.
    if key in _SCRIPT_ARGUMENTS:
        return "bash"
    if call.action in ("edit", "write") and (uses := call.files):
        return uses[0].path
    return ""
