"""The messages of opencode 1, each with its parts."""

from turnscope.agents.opencode import records
from turnscope.agents.opencode.history import History, Message
from turnscope.jsontypes import Json
from turnscope.readers.emitter import text_part
from turnscope.readers.items import author_of

_STAND_INS = {
    "compaction": ("What did we do so far?", "request for a summary"),
    "subtask": ("The following tool was executed by the user", "subtask"),
}
"""What is sent for these parts of a user's message, and its label."""


class Version1:
    def __init__(self, history: History) -> None:
        self._history = history
        self._out = history.out
        self._asked_to_compact: tuple[Message, Json] | None = None

    def read(self, info: Json, parts: list[Json]) -> None:
        role = author_of(info) or info.get("role")
        if not self._history.check_known("the role", role, ("user", "assistant")):
            return
        if role == "user":
            self._user(info, parts)
        elif info.get("summary") is True:
            self._summary(info, parts)
        else:
            self._reply(info, parts)

    def _user(self, info: Json, parts: list[Json]) -> None:
        message = self._history.add(info.get("id"))
        sent = []
        for part in parts:
            kind = part.get("type", "")
            self._history.check_known("the type of part", kind, records.PART_TYPES)
            if kind == "text" and part.get("text") and not part.get("ignored"):
                text = part["text"]
                sent.append(records.injected(text, "from opencode") if part.get("synthetic") else text_part(text))
            elif kind == "file" and (file := records.attachment(part)):
                sent.append(file)
            elif kind in _STAND_INS:
                sent.append(records.injected(*_STAND_INS[kind]))
            if kind == "compaction":
                self._asked_to_compact = (message, part)
        if sent:
            message.refs = self._out.user(sent, prompt=any("context" not in part for part in sent))

    def _reply(self, info: Json, parts: list[Json]) -> None:
        history = self._history
        history.prune_until(records.created(info))
        message = history.add(info.get("id"))
        steps = _steps(parts)
        for step in steps:
            is_finished = bool(step) and step[-1].get("type") == "step-finish"
            usage = None
            if is_finished:
                usage = records.usage(step[-1].get("tokens"))
            elif len(steps) == 1:
                usage = records.usage(info.get("tokens"))
            if usage or is_finished:  # some providers report no usage
                history.call(info, usage, model=info.get("modelID"), provider=info.get("providerID"))
            history.write_step(message, step, is_over=records.is_over(info))
        if error := info.get("error"):
            history.note_error(error)
            if not records.was_aborted(error):
                history.withdraw(message)

    def _summary(self, info: Json, parts: list[Json]) -> None:
        history = self._history
        out = self._out
        history.bill_summary(info, model=info.get("modelID"), provider=info.get("providerID"))
        if info.get("error"):
            out.compaction(out.new_id(), error=records.error_text(info["error"]))
        elif info.get("finish"):
            history.prune_until(records.created(info))
            question, part = self._asked_to_compact or (None, {})
            tail = [message for message in history.tail_from(part.get("tail_start_id")) if message is not question]
            text = "\n".join(each["text"] for each in parts if each.get("type") == "text" and each.get("text"))
            history.compact(text, before=[question] if question else [], after=tail, automatic=bool(part.get("auto")))
            self._asked_to_compact = None


def _steps(parts: list[Json]) -> list[list[Json]]:
    """Each `step-finish` ends one call. The last list holds what came after the last of them."""
    steps: list[list[Json]] = [[]]
    for part in parts:
        steps[-1].append(part)
        if part.get("type") == "step-finish":
            steps.append([])
    return steps
