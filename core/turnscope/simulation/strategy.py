"""What a strategy is."""

import json
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr
from pydantic.fields import FieldInfo

from turnscope.model.timeline import Timeline
from turnscope.simulation.context import Context
from turnscope.simulation.terms import Snippet


class Deployment(NamedTuple):
    """The model that a recording ended with. A snippet may depend on it."""

    window: int = 0
    """The limit, or else the recording's peak."""
    window_is_known: bool = False
    model: str | None = None
    provider: str | None = None

    @classmethod
    def of(cls, recorded: Timeline) -> "Deployment":
        info = recorded.log.info
        last = recorded.log.call(recorded.calls) if recorded.calls else None
        return cls(
            window=recorded.limit.size if recorded.limit else recorded.peak,
            window_is_known=recorded.limit is not None,
            model=(last and last.model) or info.model,
            provider=(last and last.provider) or info.provider,
        )


class Strategy(BaseModel):
    """A pydantic model of its parameters, with one method that runs before each call.

    The docstring is its help; the fields' titles and descriptions make its form and its row in the docs. Each
    simulation works on a copy, so private attributes can hold state from call to call.
    """

    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: ClassVar[str]
    """As it is written in a spec."""
    title: ClassVar[str] = ""
    deployable: ClassVar[bool] = True
    """False for a reference that uses knowledge of the future."""
    compacts_on_request: ClassVar[bool] = False
    """Whether it compacts at the calls that the user chooses with "Compact here"."""
    modes: ClassVar[tuple[str, ...]] = ()
    """For a strategy whose mode can be switched at a call, with `mode_at` and `switched`."""
    replays_growth: ClassVar[bool] = False
    """Whether it starts from the recorded growth, with its clearings, and not from the uncompacted log."""
    adds_to_recorded: ClassVar[bool] = False
    """Whether it works beside its agent's compactions, so that advice must try it with those kept."""
    for_any_agent: ClassVar[bool] = False
    """Whether anyone who builds an agent can switch it on, as a provider's or a library's policy."""

    _deployment: Deployment = PrivateAttr(Deployment())

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name):
            """Strategies read their state at every call, and pydantic's own lookup takes five times as long."""
            if name != "__pydantic_private__" and name in (private := self.__pydantic_private__ or {}):
                return private[name]
            return super().__getattr__(name)

    @classmethod
    def parameters(cls) -> dict[str, FieldInfo]:
        """Its fields, in the order in which a spec takes them without their names. The trigger comes last."""
        return dict(sorted(cls.model_fields.items(), key=lambda item: item[0] == "trigger"))

    @classmethod
    def sweep(cls, recorded: Timeline) -> "list[Strategy]":
        """The settings of this strategy that `tune` should try on a recording. Each needs `settings`."""
        return []

    @classmethod
    def as_recorded(cls, recorded: Timeline) -> "Strategy | None":
        """The setting that the recording ran with, where the agent also did what this strategy leaves out."""
        return None

    def settings(self) -> Snippet | None:
        """What to paste to get this strategy, or None if no agent has it as a setting."""
        return None

    @property
    def change(self) -> str:
        """What advice says to do, such as "Compact at 167k"."""
        return f"Use {self.spec}"

    @property
    def deployment(self) -> Deployment:
        """What `settings` should be written for."""
        return self._deployment

    def deployed(self, deployment: Deployment) -> Self:
        twin = self.model_copy()
        twin._deployment = deployment
        return twin

    def mode_at(self, call: int) -> str:
        raise NotImplementedError

    def switched(self, call: int, mode: str) -> "Strategy":
        """A copy that takes this mode from this call on."""
        raise NotImplementedError

    def before_call(self, context: Context) -> None:
        """Edit the context that is about to be sent."""
        raise NotImplementedError

    def why_unchanged(self, context: Context) -> str:
        """Asked at the end of a simulation in which this strategy changed nothing."""
        return "it found nothing to change"

    def finish(self, context: Context) -> None:
        """Called after the last call, for notes about the whole run."""

    def joined(self, following: "Strategy") -> "Strategy | None":
        """One strategy to run in place of `self+following`, if the two must share a trigger."""
        return None

    @property
    def spec(self) -> str:
        """The text that parses to this strategy."""
        given = self.model_dump(mode="json", exclude_unset=True)
        arguments = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items())
        return f"{self.name}({arguments})" if arguments else self.name


class KeepEverything(Strategy):
    """Sends everything, and leaves out the compactions that were recorded."""

    name = "none"
    title = "No compaction"

    def before_call(self, context: Context) -> None:
        return

    def why_unchanged(self, context: Context) -> str:
        return ""
