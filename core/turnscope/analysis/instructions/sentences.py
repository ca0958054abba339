"""Cutting what the user typed into sentences, and telling their own prose from what they pasted."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

_LONG_PROMPT = 2000
"""Characters. Most of a longer prompt is usually pasted."""
_LONGEST_SENTENCE = 700
_WRAPPED_LINE = 60
"""A line this long that stops in mid-sentence goes on in the next."""
_LEAST_PROSE = 0.7
"""The share of letters and spaces."""

_FENCE = re.compile(r"\s*(?:```|~~~)")
_HARNESS_TAG = re.compile(r"<([a-z]+[-_][a-z_-]+)>")
_TERMINAL_MARK = re.compile(r"[❯➜⏺⎿●│┃✓✗✔✘]")
_MACHINE_LINE = re.compile(
    r"""\s*(?:
        [$>|{}] | \[(?![ x]\]|Image) | --- | === | \+\+\+ | @@ | // | /\* | \#!
        | \d{4}-\d\d-\d\d | \d\d:\d\d:\d\d | at\ \S+\ \( | File\ " | Traceback
        | (?i:\w*error|\w*exception|fatal|warning|panic|remote|hint|usage|npm\ err!?)(?:\[\w+\])?:
        | (?:ERROR|WARN|INFO|DEBUG|FAIL|FAILED|PASS)\b | \S+\.\w+:\d+ | \S+@\S+.*[%$\#]\s | .*--help"
        | Please\ make\ sure\ you\ have\ the\ correct\ access\ rights
    )""",
    re.VERBOSE,
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]|\#{1,6})\s+(?:\[[ x]\]\s+)?")
_SENTENCE_END = re.compile(r"""[.!?]["'”)*]*\s+|[。！？]""")
_ABBREVIATION = re.compile(r"(?:\be\.g|\bi\.e|\betc|\bvs|\.\.)\.$")
_REVIEW_MARK = re.compile(
    r"(?:High|Medium|Low) Severity|^\s*(?:\d\. )?(?:High|Medium|Low|\[P\d\]):? |\w\.\w{1,4}:\d+"
    r"|^Implement the following plan",
    re.MULTILINE,
)


class Sentence(NamedTuple):
    text: str
    """As typed."""
    pasted: bool
    """It stands in what looks like a pasted review, plan or log."""
    lead_in: str = ""
    """For an item of a list: the sentence that ends in a colon above it."""


def split_sentences(line: str) -> list[str]:
    sentences = []
    start = 0
    for end in _SENTENCE_END.finditer(line):
        if not _is_mid_sentence(line, end):
            sentences.append(line[start : end.end()].strip())
            start = end.end()
    sentences.append(line[start:].strip())
    return [sentence for sentence in sentences if sentence]


def _is_mid_sentence(line: str, stop: re.Match[str]) -> bool:
    """As in "e.g. this" and "for point 2. we need"."""
    before = line[max(stop.start() - 5, 0) : stop.start() + 1]
    is_numbering = before[-2:-1].isdigit() and before.endswith(".") and line[stop.end() : stop.end() + 1].islower()
    return is_numbering or bool(_ABBREVIATION.search(before))


def without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line.strip()


def prose_sentences(prompt: str) -> Iterator[Sentence]:
    """The sentences of a prompt, without code, terminal output and what a harness added."""
    lines = list(_prose_lines(textwrap.dedent(_without_harness_tags(prompt))))
    is_review = bool(_REVIEW_MARK.search("\n".join(lines)))
    is_long = len(prompt) > _LONG_PROMPT
    lead_in = ""
    for number, line in enumerate(lines):
        is_at_edge = number in (0, len(lines) - 1)
        is_indented = line.startswith(("  ", "\t"))
        is_casual = line[0].islower()  # what a tool or a model wrote begins with a capital
        pasted = is_indented or (not is_casual and (is_review or (is_long and not is_at_edge)))
        if not _BULLET.match(line):
            lead_in = ""
        for position, text in enumerate(split_sentences(without_bullet(line))):
            if len(text) <= _LONGEST_SENTENCE and _is_prose(text):
                yield Sentence(text, pasted, lead_in=lead_in if position == 0 else "")
            if text.endswith(":") and not _BULLET.match(line):
                lead_in = text


def _without_harness_tags(prompt: str) -> str:
    """Harnesses wrap what they add in tags such as `<ide_selection>`."""
    pieces = []
    position = 0
    unclosed = set()
    for opening in _HARNESS_TAG.finditer(prompt):
        name = opening[1]
        if opening.start() < position or name in unclosed:
            continue
        closing = prompt.find(f"</{name}>", opening.end())
        if closing < 0:
            unclosed.add(name)
            continue
        pieces.append(prompt[position : opening.start()])
        position = closing + len(f"</{name}>")
    return "\n".join([*pieces, prompt[position:]])


def _prose_lines(text: str) -> Iterator[str]:
    """A sentence that was wrapped by hand is one line here."""
    in_fence = False
    wrapped: list[str] = []
    for whole_line in text.splitlines():
        if _FENCE.match(whole_line) and whole_line.count("```") < 2:
            in_fence = not in_fence
            whole_line = ""
        line = _TERMINAL_MARK.split(whole_line, maxsplit=1)[0].rstrip()
        if in_fence or _MACHINE_LINE.match(line):
            line = ""
        if wrapped and not _continues(wrapped[-1], line):
            yield "\n".join(wrapped)
            wrapped = []
        if line:
            wrapped.append(line)
    if wrapped:
        yield "\n".join(wrapped)


def _continues(previous: str, line: str) -> bool:
    is_cut_short = _WRAPPED_LINE <= len(previous) <= 2 * _WRAPPED_LINE and previous[-1] not in ".!?:;)"
    return is_cut_short and line.lstrip()[:1].islower() and "->" not in line


def _is_prose(text: str) -> bool:
    letters = sum(map(str.isalpha, text)) + text.count(" ")
    return letters >= _LEAST_PROSE * len(text) or not text.isascii()
