"""Small recordings in our own format, written event by event."""

import turnscope
from support.data import write_lines
from turnscope.readers.emitter import Emitter, text_part


class Script(Emitter):
    def __init__(self, **about):
        super().__init__(**about)
        self.written = []

    def ask(self, text):
        """A prompt, and the call that sees it."""
        [ref] = self.user([text_part(text)])
        self.call()
        return ref

    def use(self, tool, arguments, result, **more):
        """A tool call with its result, and the call that sees them. Gives the result's ref."""
        id = self.new_id()
        self.tool_call(id, tool, arguments)
        ref = self.tool_result(id, result, **more)
        self.call()
        return ref

    def compact(self, summary, **fields):
        self.emit("compaction", id=self.new_id(), name="test", summary=summary, **fields)

    def save(self, path):
        self.written += self.take()
        return write_lines(path, self.written)

    def open(self, folder):
        session = turnscope.open(self.save(folder / "scripted.jsonl"), index=False)
        assert session.log.problems == []
        return session
