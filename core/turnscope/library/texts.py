"""The searchable text of a session, in compressed chunks. Compressing each block by itself is far slower."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec
import zstandard

from turnscope.text import mend

_CHUNK_BYTES = 48_000
"""Each hit of a search unpacks one chunk."""
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_UNSPACED_FIRST_BYTES = b"\xe0\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xeb\xec\xed"
"""In UTF-8 each of those characters starts with one of these. Looking for them is far quicker than the pattern."""
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))
"""For `bytes.translate`: it leaves letters and digits, and makes spaces of the rest."""
_SAMPLED_CHUNKS = 16
_WEIGHT_OF_A_WORD = 18
_WEIGHT_OF_A_BLOCK = 30
_BYTES_PER_OCCURRENCE_BYTE = 3
"""The word index takes about one byte for this many of text, to say where each word occurs."""


class Text(msgspec.Struct, gc=False):
    block: int
    call: int
    kind: str
    """As it is named to the user."""
    text: str


class Chunk(NamedTuple):
    first_block: int
    packed: bytes


class DamagedChunkError(ValueError):
    pass


def spaced(text: str) -> str:
    """In scripts without spaces each character is made a word, so that any run of them can be found."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def pack(texts: Iterable[Text]) -> tuple[list[Chunk], int]:
    """The chunks, and about the bytes that they take in the library together with their words."""
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    chunks = []
    blocks = 0
    length = 0
    for group in _groups(texts):
        bodies = [_encoded(text.text) for text in group]
        header = [(text.block, text.call, text.kind, len(body)) for text, body in zip(group, bodies, strict=True)]
        data = b"\n".join([msgspec.json.encode(header), *bodies])
        packed = bytes(memoryview(compressor.compress(data)))  # the original holds on to room for the whole input
        chunks.append(Chunk(first_block=group[0].block, packed=packed))
        blocks += len(group)
        length += len(data)
    word_index = length // _BYTES_PER_OCCURRENCE_BYTE + _WEIGHT_OF_A_BLOCK * blocks
    word_index += _WEIGHT_OF_A_WORD * _different_words(chunks)
    return chunks, sum(len(chunk.packed) for chunk in chunks) + word_index


@lru_cache(maxsize=1)  # the hits of a search come in runs from one chunk
def unpack(packed: bytes) -> list[Text]:
    return _texts_in(_decompressed(packed))


def indexed_texts(packed: bytes) -> list[tuple[int, str]]:
    """Each block of a chunk, with its text as the word index gets it."""
    data = _decompressed(packed)
    if any(byte in data for byte in _UNSPACED_FIRST_BYTES):
        return [(text.block, spaced(text.text)) for text in _texts_in(data)]
    return [(text.block, text.text) for text in _texts_in(data)]


def _decompressed(packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except (zstandard.ZstdError, TypeError) as error:
        raise DamagedChunkError(str(error)) from None


def _texts_in(data: bytes) -> list[Text]:
    """A line of JSON lists the texts, and they follow it in UTF-8 with a line break between each two."""
    texts = []
    try:
        start = data.index(b"\n") + 1
        for block, call, kind, length in msgspec.json.decode(data[:start]):
            texts.append(Text(block, call, kind, data[start : start + length].decode()))
            start += length + 1
    except (ValueError, TypeError) as error:
        raise DamagedChunkError(str(error)) from None
    return texts


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # half a character
        return mend(text).encode()


def _groups(texts: Iterable[Text]) -> Iterator[list[Text]]:
    group = []
    length = 0
    for text in texts:
        group.append(text)
        length += len(text.text)
        if length >= _CHUNK_BYTES:
            yield group
            group = []
            length = 0
    if group:
        yield group


def _different_words(chunks: list[Chunk]) -> int:
    """Counted in a sample. The other chunks are taken to bring new words as fast as the sample's second half did."""
    sample = chunks[:: max(len(chunks) // _SAMPLED_CHUNKS, 1)]
    words: set[bytes] = set()
    counts = [0]
    for chunk in sample:
        words.update(zstandard.decompress(chunk.packed).translate(_WORD_BYTES).split())
        counts.append(len(words))
    half = len(sample) // 2
    new_per_chunk = (len(words) - counts[half]) / max(len(sample) - half, 1)
    return len(words) + round(new_per_chunk * (len(chunks) - len(sample)))
