"""mini-swe-agent, whose only tool is the shell. Its trajectories are read as lists of messages."""

import re

from turnscope.profiles.agent import Agent
from turnscope.tools.in_reply import IN_REPLY, CommandInReply

AGENT = Agent(
    title="mini-swe-agent",
    tools={IN_REPLY: CommandInReply()},
    failure=re.compile(r"<exception>|<returncode>(?!0<)"),
)
