"""Lists of messages, logs of calls, and the trajectories of SWE-agent and mini-swe-agent."""

from turnscope.readers.messages.reader import MessagesReader

__all__ = ["MessagesReader"]
