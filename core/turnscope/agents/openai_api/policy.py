"""The `compaction` entry of `context_management` in OpenAI's Responses API."""

from turnscope.analysis.cache_rules import last_provider
from turnscope.model.log import Log
from turnscope.simulation.context import Context
from turnscope.simulation.summary_policy import SummaryPolicy
from turnscope.simulation.terms import Snippet


class Compact(SummaryPolicy):
    """OpenAI's compaction: from the trigger, an encrypted item replaces the conversation. The API has no default."""

    name = "openai_compact"
    title = "OpenAI compaction"
    verb = "Have OpenAI's API compact"
    for_any_agent = True
    summary_tokens = 3_700

    @classmethod
    def suits(cls, log: Log) -> bool:
        return last_provider(log) == "openai"

    def default_trigger(self, context: Context) -> float:
        return context.usable * context.setup.threshold

    def settings(self) -> Snippet | None:
        if not self.trigger:
            return None
        return Snippet(
            agent="openai",
            file="your agent's Python code",
            text=f'context_management = [{{"type": "compaction", "compact_threshold": {self.trigger}}}]',
            version="3.76.1",
            how="Pass it as context_management to client.responses.create.",
        )
