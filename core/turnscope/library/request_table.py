"""A bill's requests as one block of bytes, so that those of a thousand sessions can be added up at once."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from turnscope.analysis.bill.part_names import PARTS

if TYPE_CHECKING:
    from turnscope.analysis.bill.requests import Request
    from turnscope.analysis.bill.summary import Bill

TOKEN_KINDS = ("input", "cache_read", "cache_write", "output")
REQUEST = np.dtype(
    [
        ("identity", "<u8"),  # the same in every session that repeats the request
        ("time", "<f8"),  # 0 if unknown
        ("tokens", "<f8", len(TOKEN_KINDS)),  # as reported; 0 for an estimated request
        ("shares", "<f8", len(PARTS)),  # dollars
        ("model", "<u4"),  # a position in the session's list of models
        ("priced", "?"),
        ("estimated", "?"),
        ("output_only", "?"),  # the second half of a request whose prompt is estimated
    ]
)
Table = NDArray[Any]


def pack(bill: "Bill") -> bytes:
    """A line of JSON with the models, and then the table."""
    models = {model: number for number, model in enumerate(dict.fromkeys(request.model for request in bill.requests))}
    rows = []
    for request, identity in zip(bill.requests, _identities(bill.requests), strict=True):
        is_estimated = request.estimated or bill.unit == "chars"
        tokens = [0 if is_estimated else getattr(request, kind) for kind in TOKEN_KINDS]
        is_priced = bill.priced and request.rates is not None
        flags = (is_priced, is_estimated, request.output_only)
        rows.append((identity, request.time or 0, tokens, 0, models[request.model], *flags))
    table = np.array(rows, REQUEST)
    if bill.priced:
        table["shares"] = bill.shares
    return json.dumps(list(models)).encode() + b"\n" + table.tobytes()


def unpack(packed: bytes) -> tuple[list[str | None], memoryview]:
    """The models, and the bytes of the table."""
    end = packed.index(b"\n")
    return json.loads(packed[:end]), memoryview(packed)[end + 1 :]


def _identities(requests: "list[Request]") -> Iterator[int]:
    """By the provider's id, or else by the time and the usage. A request with neither repeats no other.

    The prompt's size is part of it, since some local servers give the same ids in every run.
    """
    seen: Counter[object] = Counter()
    for request in requests:
        traits: object
        if request.id:
            traits = (request.id, None if request.estimated else request.prompt)
        elif request.time:
            traits = (request.time, request.prompt, request.cache_read, request.output)
        else:
            traits = os.urandom(16)
        seen[traits] += 1
        yield int.from_bytes(hashlib.blake2b(ascii((traits, seen[traits])).encode(), digest_size=8).digest())
