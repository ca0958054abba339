"""What a text, such as a summary, still holds of an instruction. It goes by words, with no model."""

import math
import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz, process

from turnscope.analysis.instructions.sentences import split_sentences, without_bullet
from turnscope.analysis.instructions.words import content_words, is_english, is_negated, may_be_negated, plain_words

_QUOTE_SCORE = 85
"""Of rapidfuzz's `partial_ratio`. It allows for the typing errors that a summary mends."""
_SHORT_QUOTE = 25
"""Characters. A shorter sentence is quoted only if it stands there exactly."""
_QUOTE_PAIRS = 0.3
"""The share of a sentence's word pairs that a text must have before it is searched for a quote."""
_SENTENCES_TRIED = 2
_BARE_HEADING = re.compile(r"#+ \w+(?: \w+)?|\*\*\w+(?: \w+)?:\*\*")
_TYPO_SCORE = 80
_TYPO_LETTERS = 5

Pair = tuple[str, str]


class Wording:
    """An instruction, prepared for comparing."""

    def __init__(self, text: str) -> None:
        self.words = plain_words(text)
        self.plain = " ".join(self.words)
        self.pairs = frozenset(pairwise(self.words))
        self.content = content_words(text)
        self.numbers = frozenset(word for word in self.words if word.isdigit())
        self.negated = is_negated(self.words)
        self.english = is_english(text)


@lru_cache(maxsize=8192)
def wording_of(text: str) -> Wording:
    """The same object each time, so that a passage can remember what it found for it."""
    return Wording(text)


class Overlap(NamedTuple):
    """Shares of an instruction's content words, in which a word weighs more the rarer it is in the text."""

    sentence: float
    """In the closest sentence."""
    whole: float
    """Anywhere in the text."""
    closest: str | None


class _Sentence(NamedTuple):
    text: str
    words: list[str]


@lru_cache(maxsize=8192)
def _sentences_of(line: str) -> list[_Sentence]:
    """Cached, since a summary takes many lines over from the one before."""
    if _BARE_HEADING.fullmatch(line):
        return []
    return [_Sentence(text, plain_words(text)) for text in split_sentences(without_bullet(line))]


class Passage:
    """A text in which instructions are looked for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._weighted: dict[str, tuple[float, frozenset[int]]] = {}
        self._quotes: dict[Wording, str | None] = {}
        self._overlaps: dict[Wording, Overlap] = {}

    @cached_property
    def _sentences(self) -> list[_Sentence]:
        return list(chain.from_iterable(map(_sentences_of, self.text.splitlines())))

    @cached_property
    def _sentences_by_pair(self) -> dict[Pair, list[int]]:
        """The sentences that have each pair of neighbouring words."""
        found = defaultdict(list)
        for number, sentence in enumerate(self._sentences):
            for pair in pairwise(sentence.words):
                found[pair].append(number)
        return found

    @cached_property
    def english(self) -> bool:
        return is_english(self.text[:4000])

    @cached_property
    def _sentences_by_word(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        for number, sentence in enumerate(self._sentences):
            for word in content_words(sentence.text):
                found[word].add(number)
        return found

    @cached_property
    def _long_words_by_initial(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in sorted(self._sentences_by_word):  # so that a tie between spellings falls the same way each run
            if len(word) >= _TYPO_LETTERS - 1:
                found[word[0]].append(word)
        return found

    def quote_of(self, wording: Wording) -> str | None:
        """The sentence in which the instruction stands word for word, but for typing errors."""
        if wording not in self._quotes:
            self._quotes[wording] = self._find_quote(wording)
        return self._quotes[wording]

    def _find_quote(self, wording: Wording) -> str | None:
        common_pairs = self._sentences_by_pair.keys() & wording.pairs
        least = _QUOTE_PAIRS * len(wording.pairs)
        if not wording.words or len(common_pairs) < least:
            return None
        shared = Counter(chain.from_iterable(self._sentences_by_pair[pair] for pair in common_pairs))
        likeliest = sorted((number for number in shared if shared[number] >= least), key=lambda at: (-shared[at], at))
        del likeliest[_SENTENCES_TRIED:]
        candidates = likeliest if wording.pairs else range(len(self._sentences))
        for number in candidates:
            if _is_quoted(wording, self._text_around(number, reach=len(wording.words))):
                return self._sentences[number].text
        return None

    def _text_around(self, number: int, reach: int) -> str:
        """A sentence's plain words, with up to `reach` more on each side, since a quote may run over several."""
        words, starts = self._all_words
        return f" {' '.join(words[max(starts[number] - reach, 0) : starts[number + 1] + reach])} "

    @cached_property
    def _all_words(self) -> tuple[list[str], list[int]]:
        """The words of all sentences, and where each sentence starts among them."""
        words = [sentence.words for sentence in self._sentences]
        return list(chain.from_iterable(words)), [0, *accumulate(map(len, words))]

    def overlap(self, wording: Wording) -> Overlap:
        if wording not in self._overlaps:
            self._overlaps[wording] = self._measure_overlap(wording)
        return self._overlaps[wording]

    def _measure_overlap(self, wording: Wording) -> Overlap:
        total = 0.0
        present = 0.0
        scores: dict[int, float] = defaultdict(float)
        for word in sorted(wording.content):
            weight, sentences = self._weighted.get(word) or self._weigh(word)
            total += weight
            if sentences:
                present += weight
            for number in sentences:
                scores[number] += weight
        if not scores:
            return Overlap(sentence=0, whole=0, closest=None)
        best = max(scores, key=scores.__getitem__)
        return Overlap(sentence=scores[best] / total, whole=present / total, closest=self._sentences[best].text)

    def _weigh(self, word: str) -> tuple[float, frozenset[int]]:
        """A word's weight, and the sentences that have it or a near spelling of it."""
        sentences = set(self._sentences_by_word.get(word, ()))
        if not sentences and len(word) >= _TYPO_LETTERS and word.isalpha():
            spellings = self._long_words_by_initial.get(word[0], [])
            if near := process.extractOne(word, spellings, scorer=fuzz.ratio, score_cutoff=_TYPO_SCORE):
                sentences = self._sentences_by_word[near[0]]
        weight = math.log(1 + max(len(self._sentences), 1) / (1 + len(sentences)))
        self._weighted[word] = (weight, frozenset(sentences))
        return self._weighted[word]


@lru_cache(maxsize=4096)
def _is_quoted(wording: Wording, text: str) -> bool:
    """Cached, since a summary often takes a passage over from the one before."""
    if f" {wording.plain} " in text:
        return True
    if not _SHORT_QUOTE <= len(wording.plain) <= len(text) / _QUOTE_SCORE * 100:
        return False
    found = fuzz.partial_ratio_alignment(wording.plain, text, score_cutoff=_QUOTE_SCORE)
    if found is None:
        return False
    quoted = text[text.rfind(" ", 0, found.dest_start + 1) : text.find(" ", found.dest_end - 1)].split()
    return (not wording.negated or may_be_negated(quoted)) and wording.numbers.issubset(quoted)
