"""What the agent edited, after an instruction had left, of the things that it names.

This is a fact for the user to weigh. The edit may well have kept to the instruction.
"""

import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from turnscope.analysis.instructions.report import Instruction, LaterEdit
from turnscope.analysis.instructions.words import content_words
from turnscope.facts.distinctive import distinctive
from turnscope.facts.files import files_by_call
from turnscope.model.log import Block, Log

_PATH = re.compile(r"[\w.-]*\w(?:/[\w.-]*\w)*/?")
_COMMON_FILE_WORDS = content_words(
    "agent app base claude cli code common config core data doc file helper index init lib main mod model new old "
    "package plan project run script setting spec src test type user util"
)
"""A file with such a name is not what a sentence is about just because it has the word."""
_HOLDS_EVERYTHING = "src"


class _Edit(NamedTuple):
    block: Block
    path: str


class _Subject:
    """What an instruction names."""

    def __init__(self, text: str) -> None:
        paths = [path.strip("/") for path in _PATH.findall(text) if "/" in path or "." in path]
        self.paths = [path for path in paths if path != _HOLDS_EVERYTHING]
        self.words = content_words(text)
        self.identifiers = [name for name in distinctive(text) if name.isidentifier()]

    def names_path(self, path: str) -> bool:
        """The file itself, or a folder that it lies in."""
        return any(f"/{named}/" in f"/{path}/" or named.endswith(f"/{path}") for named in self.paths)

    def has_words_of(self, path: str) -> bool:
        """As "the EU rounding" has those of `rounding.ts`, and "InvoiceService" those of `invoice_service.py`."""
        name = content_words(PurePosixPath(path).stem)
        return name <= self.words and not name <= _COMMON_FILE_WORDS


class LaterEdits:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._changed_text: dict[int, str] = {}

    def after_loss_of(self, instruction: Instruction) -> LaterEdit | None:
        """The first edit of a path that it names; else of a file with its words; else of code with its identifier."""
        loss = instruction.turning_point
        if instruction.status != "gone" or loss is None:
            return None
        subject = _Subject(instruction.text)
        back_at = instruction.said_again.call if instruction.said_again else 0
        end = back_at if back_at >= loss.call else len(self._log.calls) + 1
        later = [edit for edit in self._edits if loss.call <= edit.block.call < end]
        for matches in (subject.names_path, subject.has_words_of):
            paths = set(filter(matches, {edit.path for edit in later}))
            if edit := next((edit for edit in later if edit.path in paths), None):
                return LaterEdit(edit.path, edit.block.call, edit.block.id)
        for name in subject.identifiers:
            whole_name = re.compile(rf"\b{name}\b")
            if edit := next((edit for edit in later if whole_name.search(self._text_changed_by(edit.block))), None):
                return LaterEdit(edit.path, edit.block.call, edit.block.id, name=name)
        return None

    @cached_property
    def _edits(self) -> list[_Edit]:
        """Those that did not fail, in order."""
        edits = []
        for id, uses in files_by_call(self._log).items():
            block = self._log.block(id)
            if not (block.pair and self._log.block(block.pair).error):
                edits += [_Edit(block, use.path) for use in uses if use.action != "read"]
        return edits

    def _text_changed_by(self, tool_call: Block) -> str:
        if tool_call.id not in self._changed_text:
            edits = self._log.tool_call(tool_call).edits
            self._changed_text[tool_call.id] = "\n".join(f"{edit.old}\n{edit.new}" for edit in edits)
        return self._changed_text[tool_call.id]
