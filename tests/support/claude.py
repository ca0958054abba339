"""Made-up Claude Code sessions."""

from itertools import count


class Script:
    """Each method appends a line, whose parent is the line before unless one is given, and returns its uuid."""

    def __init__(self, prefix="u", sidechain=False):
        self.lines, self.tip, self.size = [], None, 1000
        self._ids, self._prefix, self._sidechain = count(1), prefix, sidechain

    def line(self, type, parent="tip", **fields):
        uuid = f"{self._prefix}{next(self._ids)}"
        common = {"parentUuid": self.tip if parent == "tip" else parent, "uuid": uuid, "sessionId": "s"}
        self.lines.append({**common, "isSidechain": self._sidechain, "type": type, **fields})
        self.tip = uuid
        return uuid

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *content, id=None, size=None, **fields):
        self.size = size or self.size + 100
        pieces = [{"type": "text", "text": piece} if isinstance(piece, str) else piece for piece in content]
        usage = {"input_tokens": self.size, "output_tokens": 10}
        message = {"id": id or f"m{self._prefix}{len(self.lines)}", "content": pieces, "usage": usage}
        return self.line("assistant", message=message, **fields)

    def result(self, id, content, error=False, **fields):
        return self.user([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": error}], **fields)

    def compact(self, summary, **metadata):
        self.line("system", None, subtype="compact_boundary", compactMetadata={"trigger": "auto", **metadata})
        return self.user(summary, isCompactSummary=True)


def tool(id, name="Bash", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}
