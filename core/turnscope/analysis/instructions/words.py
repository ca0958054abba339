"""The words of a sentence, in the forms in which sentences are compared."""

import re
from functools import lru_cache
from itertools import chain

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese put no spaces between words, so each character counts as one."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_NOT_A_WORD = re.compile(r"[./_-][a-zA-Z0-9]+|`[^`\n]*`")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PUNCTUATION_TO_SPACE = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_SUFFIX = re.compile(r"(?<=.{3})(?:ations?|ments?|ings?|ions?|ies|ied|ed|es|ly|(?<!s)s|e|y)$")
_DOUBLED_END = re.compile(r"([b-df-hj-km-np-rt])\1$")


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NEGATIONS = _word_set("""
    no not never dont doesnt didnt cant cannot wont shouldnt mustnt isnt arent without avoid avoids avoiding stop
    nothing none neither nor
""")
_ALSO_NEGATIVE = _word_set("""
    instead rather only except alone untouched unchanged forbidden prohibited disallowed skip skipped rejected
    stopped excluded exclude removed remove unless
""")
"""Words with which a summary may put a prohibition."""
_ENGLISH = _word_set("""
    the and that this these those with for from you your our it its is are be been of to not dont should would could
    can have has what which when where why how but or if then than there they them we i my use please never always
""")
_STOP_WORDS = (
    _ENGLISH
    | _NEGATIONS
    | _word_set("""
    a an am as at by do does did done doing in into on onto out up so too very me us he she him her his their was were
    will shall may might must had having here who whom whose while because since also just only still even ever again
    all any some each both other another such same own more most much many less few about over under after before
    im ive id ill youre youve weve thats theres whats lets let ok okay yes yeah yep nope hmm oh ah btw etc eg ie imo
    actually basically really maybe probably definitely ideally especially instead rather anyway though although well
    want wants wanted need needs needed like think guess feel know mean sure make makes made get gets got go goes going
    thing things stuff something anything everything way bit lot kind sort good great nice fine right now one ones
    ensure remember prefer told said say tell try see able wouldnt couldnt havent
""")
)
_FOREIGN = _word_set("""
    der das und nicht ist ein eine einen den dem mit für auf bitte keine kein immer nie niemals nur wir ich sie aber
    le la les une des du et est pas ne dans pour avec que qui toujours jamais vous nous je il sur
    el los las una del y es en por para con nunca siempre sin pero como se de
    não uma em com sempre você que da dos ao
    di che non gli della mai sono questo nel
    het een niet geen altijd nooit voor zijn wij
    och inte att är det som aldrig alltid ikke og
    się jest nigdy zawsze bir ve için asla yang dan jangan tidak selalu không của
""")
"""Frequent words of other languages that are written in the Latin alphabet."""


def _tokens(text: str) -> list[str]:
    if text.isascii():  # several times quicker than the pattern
        return text.encode().translate(_PUNCTUATION_TO_SPACE, delete=b"'").decode().split()
    return _WORD.findall(text.replace("'", "").replace("’", ""))


def plain_words(text: str) -> list[str]:
    """In lower case, with no punctuation."""
    return _tokens(text.casefold())


@lru_cache(maxsize=8192)
def content_words(text: str) -> frozenset[str]:
    """The stems of the words that carry the meaning. `camelCase` is two words."""
    return frozenset(chain.from_iterable(map(_stems, _tokens(text))))


@lru_cache(maxsize=100_000)
def _stems(token: str) -> tuple[str, ...]:
    words = _CAMEL_HUMP.sub(" ", token).casefold().split()
    meaningful = [word for word in words if word not in _STOP_WORDS and not _is_stray_letter(word)]
    return tuple(_DOUBLED_END.sub(r"\1", _SUFFIX.sub("", word)) for word in meaningful)


def _is_stray_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii() and word.isalpha()


def is_negated(words: list[str]) -> bool:
    """A `no` at either end, as in "no, use tabs" and "it is kept, no?", negates nothing."""
    return any(word in _NEGATIONS and (word != "no" or 0 < at < len(words) - 1) for at, word in enumerate(words))


def may_be_negated(words: list[str]) -> bool:
    return not _NEGATIONS.isdisjoint(words) or not _ALSO_NEGATIVE.isdisjoint(words)


def is_english(text: str) -> bool:
    """Text with no telling word, such as "tabs only", counts as English. Paths and addresses tell nothing."""
    words = plain_words(_NOT_A_WORD.sub(" ", text))
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return foreign <= english
