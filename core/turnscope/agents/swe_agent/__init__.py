"""SWE-agent's commands, given as tool calls or in a reply's text. Its trajectories are read as lists of messages."""

import re
import shlex

from turnscope.jsontypes import Json
from turnscope.profiles.agent import Agent
from turnscope.tools.common import common_tool
from turnscope.tools.in_reply import IN_REPLY, CommandInReply
from turnscope.tools.kinds import Tool


class _Command(CommandInReply):
    def resolve_command(self, command: str) -> tuple[Tool, Json]:
        try:
            words = shlex.split(command.partition("\n")[0])
        except ValueError:  # a quoted argument goes on in the next line
            words = command.split()
        match words:
            case ["open", path, line] if line.isdecimal():
                return common_tool("open"), {"path": path, "line_number": int(line[:12])}
            case ["open" | "create" as name, path, *_]:
                return common_tool(name), {"path": path}
            case ["edit" | "insert", *_]:
                return common_tool("edit"), {}  # of the open file
            case ["str_replace_editor" as name, action, path, *_]:
                return common_tool(name), {"command": action, "path": path}
        return super().resolve_command(command)


AGENT = Agent(
    title="SWE-agent",
    tools={IN_REPLY: _Command()},
    failure=re.compile(r"Your proposed edit has introduced|Your edit was not applied|No replacement was performed"),
)
