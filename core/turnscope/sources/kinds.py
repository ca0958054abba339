"""Telling the kind of a source from its first bytes."""

from pathlib import Path
from typing import Literal

SourceKind = Literal["json", "folder", "sqlite", "zip", "batches"]
"""`batches` are protobuf messages or zstd frames that each follow their length, as OpenTelemetry's Collector writes."""

LENGTH_BYTES = 4
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_FIRST_PROTOBUF_FIELD = b"\x0a"


def kind_of(path: Path) -> SourceKind:
    """Whatever is no folder, database, archive or file of batches is read as JSON. Raises OSError."""
    if path.is_dir():
        return "folder"
    with path.open("rb") as file:
        head = file.read(16)
    if head == b"SQLite format 3\0":
        return "sqlite"
    starts_with_length = head < b"\t"  # big-endian; no text in UTF-8 starts so
    if starts_with_length and head[LENGTH_BYTES:].startswith((_FIRST_PROTOBUF_FIELD, ZSTD_MAGIC)):
        return "batches"
    return "zip" if head.startswith(b"PK\x03\x04") else "json"
