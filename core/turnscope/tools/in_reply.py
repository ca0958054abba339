"""For agents without tool calls, whose model ends each reply with a command in a code fence."""

import re

from turnscope.jsontypes import Json
from turnscope.tools.kinds import Delegate, Runs, Tool, text_argument

IN_REPLY = ""
"""The key of such an agent's `CommandInReply` in its table of tools. It is the `tool` of a block of plain text."""

_FENCE = re.compile(r"^```[\w-]*[ \t]*\r?$", re.MULTILINE)


class CommandInReply(Delegate):
    """Runs the last fenced text of a reply in the shell. Its arguments are the whole reply, under `input`."""

    def resolve(self, arguments: Json) -> tuple[Tool, Json]:
        pieces = _FENCE.split(text_argument(arguments, "input") or "")
        if len(pieces) < 3:
            return Tool(), {}
        return self.resolve_command(pieces[-2].strip())

    def resolve_command(self, command: str) -> tuple[Tool, Json]:
        """Override it for an agent with commands of its own."""
        return Runs(), {"command": command}
