"""The words of a bill. It imports nothing, so that adding up a library need not load what reads a recording."""

API_PRICES = "These are API prices, which a subscriber does not pay."
PARTS = {
    "tool_results": "Carrying tool results",
    "system": "Carrying the system prompt and tools",
    "conversation": "Carrying the conversation",
    "new_input": "New input",
    "rewriting": "Writing the cache again",
    "output": "Output",
    "subagents": "Subagents",
    "summaries": "Summaries",
    "other": "Other requests",
}
"""By key, each part's name. The columns of `Bill.shares` are in this order."""
PART_TONES = {
    "tool_results": "tool_result",
    "system": "unrecorded",
    "conversation": "tool_call",
    "new_input": "user",
    "rewriting": "error",
    "output": "assistant",
    "subagents": "thinking",
    "summaries": "summary",
    "other": "injected",
}
"""By key, the name of each part's colour."""
