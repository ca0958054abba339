"""The policy that most agents ship: at a trigger, one summary replaces the conversation.

An agent's own policy is a small subclass that gives its figures and its `settings()`. The recording's growth is
replayed (see `replay`), so that at the trigger which it really had the policy comes out close to what was recorded.
"""

from dataclasses import dataclass
from statistics import median
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from turnscope.model.log import Block, Log
from turnscope.model.timeline import Floats, Timeline
from turnscope.simulation import registry
from turnscope.simulation.context import Context
from turnscope.simulation.replay import REREAD_CALLS, REREAD_TOKENS, Replay, first_reported_call, injected_by
from turnscope.simulation.size_limits import BEYOND_THE_TAIL, OVER_THE_CAP, SizeLimit, without_middle
from turnscope.simulation.strategy import Deployment, Strategy
from turnscope.simulation.triggers import Triggered

_LIFETIMES = {"5m": 300, "1h": 3600}
_STEPS = ((200_000, 5_000), (300_000, 10_000), (500_000, 25_000), (1_000_000, 50_000), (4_000_000, 250_000))
"""Up to each size, the step between the settings that are swept."""


@dataclass(frozen=True, eq=False)
class Remainder:
    """What a compaction leaves of a prompt."""

    base: int
    fixed: Floats
    """By call: the summary, the kept tail, and what the agent attaches again."""
    share: float
    """The share of the conversation that stays, for an agent whose tail grows with it."""

    def of(self, size: Floats | float, call: int) -> Floats:
        left: Floats = self.base + self.fixed[call - 1] + (size - self.base) * self.share
        return left


class SummaryPolicy(Triggered):
    """Sizes are in tokens. No model is asked: the summary is an opaque block."""

    replays_growth: ClassVar[bool] = True

    summary_tokens: ClassVar[int] = 4_000
    attached_tokens: ClassVar[int] = 0
    """The files and notes that the agent puts back after a summary."""
    prompt_tokens: ClassVar[int] = 0
    """How much of the user's latest prompts stays word for word."""
    tail_share: ClassVar[float] = 0.0
    """The share of the conversation that stays, on top of `tail_tokens`."""
    summariser_reads_cache: ClassVar[bool] = True
    lowest_trigger: ClassVar[int] = 40_000
    setting_over_trigger: ClassVar[int] = 0
    """By how much the number in the agent's settings exceeds the trigger. The sweep makes that number round."""
    size_limits: ClassVar[tuple[SizeLimit, ...]] = ()

    _remainder: Remainder | None = PrivateAttr(None)
    _reread_until: int = PrivateAttr(0)
    _is_own: bool | None = PrivateAttr(None)

    # What a subclass says

    @classmethod
    def suits(cls, log: Log) -> bool:
        """Whether it can apply to a recording: to that version of the agent, or to that provider."""
        return True

    @classmethod
    def trigger_in(cls, window: int) -> int:
        """The trigger with no setting, given the limit that the recording has."""
        return window

    @classmethod
    def highest_trigger(cls, window: int) -> int:
        """The highest that a setting can give. Most agents only let their user lower it."""
        return cls.trigger_in(window)

    @property
    def tail_messages(self) -> int:
        """How many of the latest messages stay word for word, for an agent that counts its tail so."""
        return 0

    def summariser_prompt(self, size: int) -> int:
        """How much the summariser is shown of a prompt of this size."""
        return size

    @property
    def tail_tokens(self) -> int:
        """How much of the latest messages stays word for word."""
        return 0

    @property
    def cache_lifetime(self) -> int | None:
        """In seconds. None leaves it as recorded."""
        return None

    def with_each_lifetime(self) -> list[Self]:
        """This policy with each cache lifetime that its agent offers."""
        return []

    def cap_on(self, result: Block) -> int | None:
        """The characters that a tool result may have, where that is fewer than the agent's default allows."""
        return None

    def capped(self, text: str, cap: int) -> str:
        """What the model gets of a result that is over the cap."""
        return without_middle(text, cap)

    # The sweep

    @classmethod
    def sweep(cls, recorded: Timeline) -> list[Strategy]:
        if not cls.suits(recorded.log):
            return []
        highest = cls.highest_trigger(Deployment.of(recorded).window)
        triggers = []
        lowest = 0
        for top, step in _STEPS:
            triggers += [setting - cls.setting_over_trigger for setting in range(lowest + step, top + 1, step)]
            lowest = top
        return [cls(trigger=trigger) for trigger in triggers if cls.lowest_trigger <= trigger <= highest]

    @property
    def change(self) -> str:
        given = [limit for limit in self.size_limits if limit.field in self.model_fields_set]
        if len(given) == 1 and len(self.model_fields_set) == 1:
            return given[0].change.format(getattr(self, given[0].field))
        return super().change

    @property
    def is_round(self) -> bool:
        """Whether its setting is a number that a person would choose."""
        setting = self.trigger + self.setting_over_trigger
        return setting % (25_000 if setting <= 200_000 else 50_000) == 0

    def remainder(self, recorded: Timeline, replay: Replay) -> Remainder:
        """Where this agent made the recording, what it attaches is taken from its real compactions."""
        prompts = np.zeros(recorded.calls + 2)
        if self.prompt_tokens:
            for block in recorded.log.blocks:
                if block.prompt and not block.compaction:
                    prompts[block.entered] += recorded.block_size(block.id)
        fixed = self.summary_tokens + np.minimum(prompts.cumsum()[1:], self.prompt_tokens)
        fixed += _size_of_latest_messages(recorded, self.tail_messages)
        attached: float = self.attached_tokens
        real = [group.call for group in replay.replaced if group.summary and group.call <= recorded.calls]
        if real and own_policy(recorded.log) is type(self):
            default_tail = type(self)().tail_tokens
            shipped = Remainder(replay.base, fixed + default_tail, self.tail_share)
            excess = [recorded.sizes[call - 1] - shipped.of(recorded.sizes[call - 2], call) for call in real]
            attached = max(median(map(float, excess)), -self.summary_tokens / 2)
        return Remainder(replay.base, fixed + self.tail_tokens + attached, self.tail_share)

    # The simulation

    def default_trigger(self, context: Context) -> float:
        return self.trigger_in(context.limit)

    def is_due(self, context: Context, size: int | None = None) -> bool:
        return context.forced if self._leaves_compacting_as_recorded(context) else super().is_due(context, size)

    def _leaves_compacting_as_recorded(self, context: Context) -> bool:
        """Under `recorded+`, the recording shows what its own agent does at the trigger that it had."""
        if self.trigger or context.setup.limit or not (context.replay and context.replay.keeps_compactions):
            return False
        if self._is_own is None:
            self._is_own = own_policy(context.log) is type(self)
        return self._is_own

    def before_call(self, context: Context) -> None:
        replay = context.replay
        assert replay
        context.compact_at = round(self.trigger_size(context))
        context.cache_lifetime = self.cache_lifetime
        for block in context.entered:
            if block.kind == "tool_result" and block.id in context.sent:
                self._cap(context, block)
        if replay.survives[context.call - 1] == 0:
            self._reread_until = 0
        if context.call <= self._reread_until:
            context.assume_reread(REREAD_TOKENS / REREAD_CALLS)
        if context.call >= replay.first_free_call and self.is_due(context):
            self._compact(context, replay)

    def finish(self, context: Context) -> None:
        # A recording that ends with a compaction went on for long enough to check its trigger once more.
        replay = context.replay
        if replay and any(group.call == context.call for group in replay.replaced) and self.is_due(context):
            self._compact(context, replay)
        if any(group.name == self.name for group in context.compactions):
            context.note(
                f"Each summary of {self.name} is an opaque block of an assumed {self.summary_tokens:,} tokens. After "
                f"it the agent is assumed to read {REREAD_TOKENS:,} tokens again, unless the recording has those reads."
            )
        if replay and any(group.automatic is False for group in replay.kept):
            context.note("The compactions that the user asked for stay as recorded.")

    def why_unchanged(self, context: Context) -> str:
        if not context.setup.auto_compact:
            return "automatic compaction is off, and no call was chosen to compact at"
        if self.cache_lifetime:
            return ""
        if self._leaves_compacting_as_recorded(context):
            return "the compactions stay as recorded, and no result is over a cap"
        return f"no prompt reached its trigger of {self.trigger_size(context):,.0f} with anything to summarise"

    def _cap(self, context: Context, result: Block) -> None:
        cap = self.cap_on(result)
        if cap is None or result.chars <= cap:
            return
        text = context.text(result) or ""
        if len(text) > cap:  # or else the recording has already shortened it
            context.shorten(result, self.capped(text, cap), OVER_THE_CAP)

    def _compact(self, context: Context, replay: Replay) -> None:
        if self._remainder is None:
            self._remainder = self.remainder(context.recorded, replay)
        before = context.size
        left = float(self._remainder.of(before, context.call))
        if left >= before:
            return
        conversation = [block for block in context.ordered() if block.kind != "system"]
        tail = self.tail_tokens + self.tail_share * (before - replay.base)
        if self.tail_messages:
            latest = context.messages()[-self.tail_messages :]
            tail += sum(context.size_of(block) for message in latest for block in message)
        staying = self._staying(context, conversation, tail)
        going = [block for block in conversation if block.id not in staying]
        shortfall = 0 if self.for_any_agent else type(self)().tail_tokens - self.tail_tokens
        usually_staying = self._staying(context, conversation, tail + shortfall) if shortfall > 0 else staying
        with context.compaction(self.name) as group:
            group.automatic = not context.forced
            for block in going:
                if block.id in usually_staying:
                    context.drop(block, BEYOND_THE_TAIL, "summarized")
            summary = context.summarize(going, text=None, size=self.summary_tokens, reason="a summary replaced it")
            summary.label = "assumed summary"
            pinned = sum(context.size_of(block) for block in going if block.id in context.sent)
            context.reread = 0
            context.fit(min(left + pinned, before))
        shown = self.summariser_prompt(context.last_size)
        context.assume_request(shown, self.summary_tokens, cached=self.summariser_reads_cache)
        self._reread_until = context.call + REREAD_CALLS if replay.rereads_after(context.call) else 0

    def _staying(self, context: Context, conversation: list[Block], tail: float) -> set[int]:
        """What the harness always sends, the latest prompts, and a tail that never parts a tool call and its result."""
        staying = set() if self.for_any_agent else _always_sent(context.log, conversation)
        room = self.prompt_tokens
        for block in reversed(conversation):
            if block.prompt and room > 0:
                room -= context.size_of(block)
                if room >= 0:
                    staying.add(block.id)
        start = len(conversation)
        for position in range(len(conversation) - 1, 0, -1):
            block = conversation[position]
            tail -= context.size_of(block)
            if tail < 0 or block.kind == "summary":
                break
            opens_message = block.message != conversation[position - 1].message
            if opens_message and block.kind not in ("tool_result", "media"):
                start = position
        return staying | {block.id for block in conversation[start:]}


class CachingPolicy(SummaryPolicy):
    """A summary policy whose agent also lets its user choose how long Anthropic's cache lasts."""

    cache: Literal["recorded", "5m", "1h"] = Field(
        "recorded", title="Cache lifetime", description="How long the prompt cache lasts: 5m, 1h, or as recorded."
    )

    @property
    def cache_lifetime(self) -> int | None:
        return _LIFETIMES.get(self.cache)

    def with_each_lifetime(self) -> list[Self]:
        return [self.model_copy(update={"cache": cache}) for cache in _LIFETIMES]

    @property
    def change(self) -> str:
        if self.trigger or not self.cache_lifetime:
            return super().change
        return f"Keep the cache for {'an hour' if self.cache == '1h' else 'five minutes'}"


def _always_sent(log: Log, conversation: list[Block]) -> set[int]:
    """What the harness put into the first prompt, such as AGENTS.md, it sends again after each summary."""
    opening = {(block.label, block.preview) for block in injected_by(log, first_reported_call(log))}
    latest = {(block.label, block.preview): block.id for block in conversation if block.injected}
    return {id for identity, id in latest.items() if identity in opening}


def _size_of_latest_messages(recorded: Timeline, count: int) -> Floats:
    """By call: the size of the last `count` messages that had entered by then."""
    sizes = np.zeros(recorded.calls + 1)
    logged = recorded.log.blocks if count else ()
    blocks = [block for block in logged if block.kind != "system" and not block.compaction]
    if blocks:
        ends = np.cumsum([0, *(recorded.block_size(block.id) for block in blocks)])
        opens_message = np.flatnonzero(np.diff([block.message for block in blocks], prepend=blocks[0].message - 1))
        entered = np.maximum.accumulate([block.entered for block in blocks])
        present = np.searchsorted(entered, np.arange(1, recorded.calls + 2), side="right")
        first_kept = opens_message[np.maximum(np.searchsorted(opens_message, present) - count, 0)]
        sizes += ends[present] - ends[first_kept]
    return sizes


def own_policy(log: Log) -> type[SummaryPolicy] | None:
    """The summary policy of the agent that made a recording."""
    policies = (each for each in registry.of_agent(log.agent) if issubclass(each, SummaryPolicy))
    # What a framework offers says nothing about how this agent compacted.
    return next((policy for policy in policies if policy.suits(log) and not policy.for_any_agent), None)
