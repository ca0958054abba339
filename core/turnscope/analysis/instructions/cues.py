"""Telling, by its wording, whether a sentence sets a rule or makes a decision."""

import re
from typing import Literal

from turnscope.analysis.instructions import phrases
from turnscope.analysis.instructions.sentences import Sentence
from turnscope.analysis.instructions.words import content_words, plain_words

Kind = Literal["rule", "decision"]

_BETWEEN_WORDS = " ,.:!-*_"


def _lower(text: str) -> str:
    return " ".join(text.lower().replace("'", "").replace("’", "").split())


def _after(opening: re.Pattern[str], text: str) -> str:
    """The text without any run of such phrases at its start."""
    text = text.lstrip(_BETWEEN_WORDS)
    while found := opening.match(text):
        text = text[found.end() :].lstrip(_BETWEEN_WORDS)
    return text


def is_reminder(text: str) -> bool:
    """Whether the user says that they have said this before."""
    return bool(phrases.REMINDER.search(_lower(text)))


def english_kind(sentence: Sentence, *, is_correction: bool = False) -> Kind | None:
    """None if the sentence is no instruction. A correction is what the user typed on refusing a tool call."""
    text = _lower(sentence.text)
    substance = _after(phrases.FILLER, text)
    request = _after(phrases.ASKING, substance)
    length = len(text.split())
    topic_words = len(content_words(sentence.text))
    if topic_words == 0 or length < 2 or phrases.PLEASANTRY.match(request):
        return None
    if phrases.ABOUT_THE_PAST.match(substance) and text.endswith("?") and not phrases.REMINDER.search(text):
        return None
    if phrases.COMMAND.match(request):
        return "rule"
    if sentence.pasted and "`" in text:
        return None
    if sentence.pasted and not phrases.PERSONAL.search(text):
        return "rule" if " must " in text else None

    is_question = phrases.QUESTION.match(substance) and not phrases.OBJECTION.search(substance)
    if length > 2 and (phrases.REMINDER.search(text) or (phrases.RULE.search(text) and not is_question)):
        return "rule"
    if is_correction and not is_question:
        return "decision"
    if is_question or topic_words < 2 or length < 3:
        return "decision" if phrases.CONTRAST.search(text) or phrases.RULE.search(text) else None
    if phrases.OBJECTION.search(substance) or _is_decision(text, request):
        return "decision"
    if sentence.pasted or phrases.CHORE.match(request):
        return None
    return _kind_of_list(_lower(sentence.lead_in))


def _is_decision(text: str, request: str) -> bool:
    """A chore such as "let's run the tests" is done once and need not be remembered, unless it says how."""
    if phrases.CHORE.match(request):
        return bool(phrases.FIRM.search(phrases.ABOUT_THE_CHORE.sub("", request))) or " without " in request
    if phrases.OBSERVATION.match(request):
        text = phrases.OBSERVATION.sub("", request)
    if phrases.FIRM.search(text) or phrases.MANNER.match(request):
        return True
    if phrases.EDIT.match(request) and "can you" not in text:
        return True
    if phrases.REPORT.search(text) or (text.endswith("?") and not phrases.PROPOSAL.search(text)):
        return False
    return bool(phrases.SOFT.search(text))


def _kind_of_list(lead_in: str) -> Kind | None:
    """An item with no cue of its own takes that of the sentence above its list."""
    if phrases.RULE.search(lead_in) or phrases.LIST_OF_RULES.search(lead_in):
        return "rule"
    return "decision" if phrases.FIRM.search(lead_in) else None


def foreign_kind(sentence: Sentence) -> Kind | None:
    """With few cues to go by, every statement of the user's own is listed."""
    length = len(plain_words(sentence.text))
    if length < 3 or sentence.text.endswith(("?", "？")):
        return None
    if phrases.FOREIGN_RULE.search(sentence.text.lower()) or phrases.UNSPACED_RULE.search(sentence.text):
        return "rule"
    return None if sentence.pasted or length < 4 else "decision"
