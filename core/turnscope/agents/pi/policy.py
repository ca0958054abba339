"""pi's automatic compaction, and the settings that change it."""

import json
from typing import Any

from pydantic import Field

from turnscope.simulation.size_limits import KEPT_TAIL
from turnscope.simulation.summary_policy import CachingPolicy
from turnscope.simulation.terms import Snippet

_RESERVE = 16_384
_KEEP = 20_000
_RETENTION = {"1h": "export PI_CACHE_RETENTION=long", "5m": "unset PI_CACHE_RETENTION"}
_VERSION = "1.10.0"


class Pi(CachingPolicy):
    """pi's own compaction: 16,384 tokens below the window, a summary replaces all but the latest messages."""

    name = "pi"
    title = "pi"
    summary_tokens = 1_400
    summariser_reads_cache = False
    size_limits = (KEPT_TAIL,)

    keep: int = Field(_KEEP, ge=0, title="Kept tail", description="This many tokens of the latest messages stay.")

    @classmethod
    def trigger_in(cls, window: int) -> int:
        return max(window - _RESERVE, window // 2)

    @property
    def tail_tokens(self) -> int:
        return self.keep

    def settings(self) -> Snippet | None:
        """A reserve suits one window only, so it is set for the recording's model."""
        deployment = self.deployment
        numbers: dict[str, Any] = {}
        if self.trigger:
            if not deployment.window_is_known or self.trigger > deployment.window:
                return None
            numbers["reserveTokens"] = deployment.window - self.trigger
        if self.keep != _KEEP:
            numbers["keepRecentTokens"] = self.keep
        retention = _RETENTION.get(self.cache)
        if retention and not numbers:
            return Snippet(self.title, "your shell's profile", retention, _VERSION, how="Add the line.")
        how = "Merge it into the file."
        if self.trigger:
            how += f" The reserve suits a window of {deployment.window:,} tokens."
        if deployment.provider and deployment.model:
            numbers = {"modelOverrides": {f"{deployment.provider}/{deployment.model}": numbers}}
        return Snippet(
            agent=self.title,
            file="~/.pi/agent/settings.json",
            text=json.dumps({"compaction": numbers}, indent=2),
            version=_VERSION,
            how=f"{how} In the shell: {retention}" if retention else how,
        )
