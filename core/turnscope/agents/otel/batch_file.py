"""The Collector's file exporter with `format: proto` or with compression: batches that each follow their length."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from turnscope.agents.otel.wrappers import find_spans, raw_log_records
from turnscope.errors import RecordingError
from turnscope.jsontypes import Json
from turnscope.sources import json_text
from turnscope.sources.base import Record, Source
from turnscope.sources.kinds import LENGTH_BYTES, ZSTD_MAGIC, kind_of
from turnscope.sources.text_stream import MAX_BYTES


class BatchFile(Source):
    """Its records are the batches, in OTLP's JSON form."""

    @classmethod
    def claims(cls, path: Path) -> bool:
        return kind_of(path) == "batches"

    def records(self, session: str | None = None) -> Iterator[Record]:
        size = self.path.stat().st_size
        has_record = False
        with self.path.open("rb") as file:
            for number, batch in self._batches(file):
                self.fraction = min(file.tell() / size, 1.0)
                try:
                    record = _decoded(batch)
                except ValueError as error:
                    self.problem(number, str(error))
                else:
                    has_record = True
                    yield number, record, len(batch)
        if not has_record:
            raise RecordingError(f"{self.path} holds no batch of OpenTelemetry traces: {self.problems[0].message}.")

    def _batches(self, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
        number = 0
        while header := file.read(LENGTH_BYTES):
            number += 1
            length = int.from_bytes(header, "big")
            if length > MAX_BYTES:
                self.problem(number, f"this batch declares over {MAX_BYTES >> 20} MB, so the rest cannot be read")
                return
            batch = file.read(length)
            if len(header) < LENGTH_BYTES or len(batch) < length:
                self.problem(number, "the file ends in the middle of this batch")
                return
            yield number, batch


def _decoded(batch: bytes) -> Any:
    """A batch does not say whether it holds spans or log records, but only the right reading finds ids in it."""
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    if batch.startswith(ZSTD_MAGIC):
        batch = _decompressed(batch)
    if batch.startswith(b"{"):
        return json_text.parse(batch)
    with suppress(DecodeError):
        traces = MessageToDict(TracesData.FromString(batch))
        spans = list(find_spans(traces))
        if any("startTimeUnixNano" in span and "spanId" in span for span in spans):
            _write_ids_in_hex(spans)
            return traces
    try:
        logs = MessageToDict(LogsData.FromString(batch))
    except DecodeError:
        raise ValueError("this batch is damaged, or holds neither spans nor log records") from None
    _write_ids_in_hex(raw_log_records(logs))
    return logs


def _decompressed(batch: bytes) -> bytes:
    import zstandard

    try:
        data = zstandard.ZstdDecompressor().stream_reader(batch).read(MAX_BYTES + 1)
    except zstandard.ZstdError as error:
        raise ValueError(f"the compressed data is damaged ({error})") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"this batch unpacks to over {MAX_BYTES >> 20} MB")
    return data


def _write_ids_in_hex(entries: Iterable[Json]) -> None:
    """Protobuf's JSON form has bytes in base64, but OTLP and every tracing tool show ids in hex."""
    for entry in entries:
        for key in ("traceId", "spanId", "parentSpanId"):
            if key in entry:
                entry[key] = base64.b64decode(entry[key]).hex()
