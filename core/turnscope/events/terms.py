"""The words that the events, the log and the output share."""

from typing import Literal, get_args

Kind = Literal["system", "user", "assistant", "thinking", "tool_call", "tool_result", "media", "summary"]
Role = Literal["system", "user", "assistant", "tool"]
State = Literal["full", "breadcrumb", "shortened", "cleared", "summarized", "dropped", "rewound"]
Pressure = Literal["ok", "watch", "critical"]
SizeBasis = Literal["reported", "counted", "estimated"]
ChangeBasis = Literal["recorded", "inferred", "simulated"]

KINDS: tuple[Kind, ...] = get_args(Kind)
STATES: tuple[State, ...] = get_args(State)
PRESSURES: tuple[Pressure, ...] = get_args(Pressure)
GONE: frozenset[State] = frozenset({"summarized", "dropped", "rewound"})
"""The states in which the model gets nothing of a block."""

FORMAT_VERSION = 1
"""Of our own recording format, as `context:session` states it."""

MAX_SUBAGENT_DEPTH = 32
LARGEST_COUNT = 10**12
"""Of tokens, or of anything else that an event counts."""
