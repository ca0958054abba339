"""Which files each tool call of a log reads, edits or writes."""

import posixpath
from collections.abc import Iterator

from turnscope.model.log import Block, Log
from turnscope.tools.in_reply import IN_REPLY
from turnscope.tools.uses import FileUse


def files_by_call(log: Log) -> dict[int, tuple[FileUse, ...]]:
    """The file uses of each tool call that has any, by the id of its block, in the log's order.

    For an agent that writes its commands in its replies, that block is the reply's text.
    """
    return log.derived("files", lambda: dict(_file_uses(log)), keep=True)


def files_of(log: Log, block: Block) -> tuple[FileUse, ...]:
    """The file uses of a tool call. For a result, or media inside one, those of its call."""
    return files_by_call(log).get(block.id if block.kind == "tool_call" else block.pair, ())


def project_path(log: Log, path: str) -> str:
    """A path with forward slashes, relative to the recording's working directory if it lies inside."""
    path = posixpath.normpath(path.replace("\\", "/"))
    project = (log.info.cwd or "").replace("\\", "/").rstrip("/")
    return path.removeprefix(f"{project}/") if project else path


def _file_uses(log: Log) -> Iterator[tuple[int, tuple[FileUse, ...]]]:
    open_file = ""  # some agents edit "the open file", which is the one that they named last
    agent = log.agent
    for block in log.blocks:
        is_command_in_reply = block.kind == "assistant" and block.call and IN_REPLY in agent.tools
        if block.kind != "tool_call" and not is_command_in_reply:
            continue
        if agent.failure and agent.failure.match(_result_preview(log, block)):
            continue
        uses = []
        for use in log.tool_call(block).files:
            if use.path:
                open_file = project_path(log, use.path)
            if open_file not in ("", "."):
                uses.append(use._replace(path=open_file))
        if uses:
            yield block.id, tuple(uses)


def _result_preview(log: Log, call: Block) -> str:
    """A command in a reply is not paired with its result, which is the next block."""
    result = call.pair or call.id + 1
    return log.block(result).preview if result <= len(log.blocks) else ""
