"""The half of `Emitter` that says what the model was sent: one typed method for each `context:*` event."""

from typing import Any, Literal

from turnscope.events.terms import Kind, Role, State
from turnscope.events.whole import WholeEvent, as_json
from turnscope.jsontypes import Json
from turnscope.readers.event_fields import USAGE_KEYS, Usage, check_context_event, unknown_name_error


class ContextEmitter:
    """Collects events until they are taken. The methods' arguments are the fields in `events/context.py`."""

    def __init__(self) -> None:
        self.time: str | None = None
        """ISO 8601. Set it for each record that has one."""
        self._events: list[Json | WholeEvent] = []
        self._id_count = 0

    def take(self) -> list[Json]:
        """Remove and return the events made since the last `take`."""
        return list(map(as_json, self.take_compact()))

    def take_compact(self) -> list[Json | WholeEvent]:
        """Like `take`, with the commonest events left in a form that is read faster. `Reader.read` may give these."""
        events = self._events
        self._events = []
        return events

    def new_id(self) -> str:
        self._id_count += 1
        return f"#{self._id_count}"

    def raw(self, event: Json) -> None:
        """Add an event that is already in its JSON form."""
        self._events.append(event)

    def emit(self, name: str, /, **fields: Any) -> None:
        """Add the event `context:<name>`, with the keys of its JSON form. Fields that are None are left out."""
        check_context_event(name, fields)
        self._add(type=f"context:{name}", **fields)

    def _add(self, **fields: Any) -> None:
        usage = fields.get("usage")
        if usage and not USAGE_KEYS.issuperset(usage):
            raise unknown_name_error("usage key", usage, USAGE_KEYS)
        self._events.append({key: value for key, value in fields.items() if value is not None})

    def session(
        self,
        *,
        id: str | None = None,
        title: str | None = None,
        agent: str | None = None,
        agent_version: str | None = None,
        cwd: str | None = None,
        model: str | None = None,
        provider: str | None = None,
        note: str | None = None,
        unit: Literal["tokens", "chars"] | None = None,
        summary_size: int | None = None,
        unrecorded_size: int | None = None,
        output: int | None = None,
    ) -> None:
        """Facts about the whole recording. A later call adds to an earlier one."""
        self._add(
            type="context:session",
            id=id,
            title=title,
            agent=agent,
            agentVersion=agent_version,
            cwd=cwd,
            model=model,
            provider=provider,
            note=note,
            unit=unit,
            summarySize=summary_size,
            unrecordedSize=unrecorded_size,
            output=output,
        )

    def limit(self, limit: int | None = None, *, compact_at: int | None = None) -> None:
        """The context window from here on, and the size at which the agent compacts."""
        self._add(type="context:limit", limit=limit, compactAt=compact_at)

    def call(
        self,
        *,
        id: str | None = None,
        model: str | None = None,
        usage: Usage | None = None,
        error: str | None = None,
        label: str | None = None,
        first_block: str | None = None,
        provider: str | None = None,
        request_id: str | None = None,
        inherited: bool = False,
    ) -> None:
        """A request to the model. Everything before it is its prompt, and the parts after it are its reply."""
        self._add(
            type="context:call",
            time=self.time,
            id=id,
            model=model,
            usage=usage,
            error=error,
            label=label,
            firstBlock=first_block,
            provider=provider,
            requestId=request_id,
            inherited=inherited or None,
        )

    def usage(
        self,
        usage: Usage | None = None,
        *,
        id: str | None = None,
        model: str | None = None,
        error: str | None = None,
        request_id: str | None = None,
    ) -> None:
        """Add what became known later to the call with this id, or to the latest call."""
        self._add(type="context:usage", usage=usage, id=id, model=model, error=error, requestId=request_id)

    def side_request(
        self,
        purpose: str,
        model: str | None = None,
        usage: Usage | None = None,
        *,
        request_id: str | None = None,
        provider: str | None = None,
        part_id: str | None = None,
        inherited: bool = False,
    ) -> None:
        """A billed request outside the conversation. `purpose` is `summary`, `subagent`, `advisor` or `title`, say."""
        self._add(
            type="context:request",
            time=self.time,
            purpose=purpose,
            model=model,
            usage=usage,
            requestId=request_id,
            provider=provider,
            partId=part_id,
            inherited=inherited or None,
        )

    def block(
        self,
        kind: Kind,
        text: str | None,
        *,
        id: str | None = None,
        role: Role | None = None,
        size: int | None = None,
        exact: bool = False,
        label: str | None = None,
        message: str | None = None,
        before: str | None = None,
        last: bool = False,
        late: bool = False,
        compaction: str | None = None,
        user_words: str | None = None,
        extra: Json | None = None,
    ) -> str:
        """A block outside the turns: a system prompt, or text that the harness put in. With no text it is opaque."""
        id = id or self.new_id()
        self._add(
            type="context:block",
            kind=kind,
            text=text,
            id=id,
            role=role,
            size=size,
            exact=exact or None,
            label=label,
            message=message,
            before=before,
            last=last or None,
            late=late or None,
            compaction=compaction,
            userWords=user_words,
            extra=extra,
        )
        return id

    def amend_block(self, id: str, *, text: str | None = None, size: int | None = None, exact: bool = False) -> None:
        """Give a block that is already there its text or its size."""
        self._add(type="context:block", id=id, text=text, size=size, exact=exact or None)

    def change(
        self,
        blocks: list[str],
        state: State,
        *,
        text: str | None = None,
        size: int | None = None,
        reason: str | None = None,
        compaction: str | None = None,
        inferred: bool = False,
        routine: bool = False,
        late: bool = False,
    ) -> None:
        """From the next call on, these blocks are in this state."""
        self._add(
            type="context:change",
            blocks=blocks,
            state=state,
            text=text,
            size=size,
            reason=reason,
            compaction=compaction,
            inferred=inferred or None,
            routine=routine or None,
            late=late or None,
        )

    def set_prompt(
        self,
        blocks: list[str],
        state: Literal["summarized", "dropped", "rewound"] = "dropped",
        *,
        reason: str | None = None,
        compaction: str | None = None,
        inferred: bool = False,
        routine: bool = False,
    ) -> None:
        """The next prompt is exactly these blocks, in this order. The others take `state`."""
        self._add(
            type="context:set",
            blocks=blocks,
            state=state,
            reason=reason,
            compaction=compaction,
            inferred=inferred or None,
            routine=routine or None,
        )

    def compaction(
        self,
        id: str,
        *,
        name: str | None = None,
        summary: str | None = None,
        keep: list[str] | None = None,
        replace: bool | None = None,
        size: int | None = None,
        before: int | None = None,
        after: int | None = None,
        automatic: bool | None = None,
        inferred: bool = False,
        error: str | None = None,
        details: dict[str, str] | None = None,
        refused: dict[str, list[str]] | None = None,
    ) -> None:
        """Replace everything except system blocks and `keep` with a summary.

        With `replace=False` nothing is replaced, and the compaction only groups the changes that name it.
        """
        self._add(
            type="context:compaction",
            id=id,
            name=name,
            summary=summary,
            keep=keep,
            replace=replace,
            size=size,
            before=before,
            after=after,
            automatic=automatic,
            inferred=inferred or None,
            error=error,
            details=details,
            refused=refused,
        )

    def note(
        self,
        title: str,
        text: str | None = None,
        *,
        details: dict[str, str] | None = None,
        error: bool = False,
        data: Any = None,
        id: str | None = None,
    ) -> None:
        """Something to show in the transcript that is not in the prompt. A known id replaces that note."""
        self._add(type="context:note", id=id, title=title, text=text, details=details, error=error or None, data=data)

    def notice(self, message: str) -> None:
        """Report something odd about the current line. It is shown in the list of problems."""
        self._add(type="context:notice", message=message)

    def subagent(self, part_id: str, paths: list[str], *, session: str | None = None) -> None:
        """Say where a tool call's subagent is stored: in the first of `paths` that exists, or in another session."""
        self._add(type="context:subagent", partId=part_id, paths=paths, session=session)
