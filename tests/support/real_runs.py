"""The real recordings that scores are checked on."""

from support.data import read_json, real

LONG = (
    "claude-code/long-two-compactions.jsonl",
    "claude-code/long-microcompact.jsonl",
    "claude-code/image.jsonl",
    "codex/rollout-long-0.118.jsonl",
    "codex/rollout-long-0.145.jsonl",
    "pi/before-compaction.jsonl",
    "pi/native-v3-openai.jsonl",
)
"""Those of over 100 calls."""


def with_usage():
    """The names of all that report their use of the prompt cache."""
    return list(read_json(real("expected.json")))
