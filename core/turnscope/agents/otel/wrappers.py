"""The spans and log records in a record, whichever exporter or backend wrote it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from turnscope.jsontypes import Json

_FAILED = (2, "2", "error", "ERROR", "STATUS_CODE_ERROR")


@dataclass(slots=True)
class RawSpan:
    trace: str
    id: str
    parent: str
    name: str
    start: float
    """Seconds since the epoch, or 0 where the span has no time."""
    attributes: Json
    error: str | None
    dropped_attributes: bool


@dataclass(slots=True)
class LogRecord:
    trace: str
    span: str
    name: str
    """Of its event."""
    body: Any
    attributes: Json


def _objects(holder: Json, *keys: str) -> list[Json]:
    found = next((holder[key] for key in keys if isinstance(holder.get(key), list)), ())
    return [item for item in found if isinstance(item, dict)]


def _object(holder: Json, *keys: str) -> Json:
    return next((holder[key] for key in keys if isinstance(holder.get(key), dict)), {})


def _first(holder: Json, *keys: str) -> Any:
    return next((holder[key] for key in keys if holder.get(key) is not None), None)


def _is_span(value: Json) -> bool:
    ids = _object(value, "context", "spanContext", "_spanContext") or value
    has_id = _first(ids, "spanId", "span_id", "spanID") is not None
    return has_id and ("attributes" in value or "tags" in value) and ("name" in value or "operationName" in value)


def find_spans(record: Json) -> Iterator[Json]:
    """OTLP, Tempo, Jaeger, a bare list under `spans`, or one span."""
    if _is_span(record):
        yield record
        return
    for batch in _objects(_object(record, "trace", "result") or record, "resourceSpans", "resource_spans", "batches"):
        for scope in _objects(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans"):
            yield from _objects(scope, "spans")
    for trace in [record, *_objects(record, "data")]:
        yield from filter(_is_span, _objects(trace, "spans"))


def raw_log_records(record: Json) -> Iterator[Json]:
    for batch in _objects(record, "resourceLogs", "resource_logs"):
        for scope in _objects(batch, "scopeLogs", "scope_logs"):
            yield from _objects(scope, "logRecords", "log_records")


def find_log_records(record: Json) -> Iterator[LogRecord]:
    """Those of a batch of OTLP's logs."""
    for entry in raw_log_records(record):
        attributes = _attributes(entry.get("attributes"))
        yield LogRecord(
            trace=str(_first(entry, "traceId", "trace_id")),
            span=str(_first(entry, "spanId", "span_id")),
            name=str(_first(entry, "eventName", "event_name") or attributes.get("event.name")),
            body=_value(entry.get("body")),
            attributes=attributes,
        )


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if value == {}:  # which is how it writes null
        return None
    if not isinstance(value, dict) or len(value) != 1:
        return value
    ((kind, inner),) = value.items()
    kind = kind.replace("_v", "V")
    if kind == "arrayValue":
        return [_value(item) for item in inner.get("values") or ()]
    if kind == "kvlistValue":
        return _attributes(inner.get("values"))
    return inner if kind in ("stringValue", "intValue", "doubleValue", "boolValue", "bytesValue") else value


def _attributes(given: Any) -> Json:
    if isinstance(given, list):
        return {str(pair["key"]): _value(pair.get("value")) for pair in given}
    return dict(given or {})


def _seconds(span: Json) -> float:
    value = _first(span, "startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time")
    if isinstance(value, list):
        return float(value[0]) + float(value[1]) / 1e9
    if isinstance(value, str) and "T" in value:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    number = float(value or 0)
    if not 0 <= number < 1e20:
        raise ValueError("the start time is no time")
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return number


def _parent(span: Json) -> Any:
    for reference in _objects(span, "references"):
        if reference.get("refType") == "CHILD_OF":
            return reference.get("spanID")
    context = _object(span, "parent", "parentSpanContext")
    direct = _first(span, "parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanID")
    return direct or _first(context, "span_id", "spanId")


def _error(span: Json, attributes: Json) -> str | None:
    status = _object(span, "status")
    code = _first(status, "code", "status_code") or span.get("status_code") or attributes.get("otel.status_code")
    if code not in _FAILED and attributes.get("error") is not True and not attributes.get("error.type"):
        return None
    message = status.get("message") or status.get("description")
    return str(message or _first(attributes, "exception.message", "otel.status_description", "error.type") or "Failed.")


def read_span(span: Json) -> RawSpan:
    """Some libraries put the messages or an exception in a span's events, so those attributes are the span's too."""
    attributes: Json = {}
    for event in _objects(span, "events", "logs"):
        attributes |= _attributes(_first(event, "attributes", "fields"))
    attributes |= _attributes(_first(span, "attributes", "tags"))
    ids = _object(span, "context", "spanContext", "_spanContext") or span
    dropped = _first(span, "droppedAttributesCount", "dropped_attributes_count")
    return RawSpan(
        trace=str(_first(ids, "traceId", "trace_id", "traceID") or ""),
        id=str(_first(ids, "spanId", "span_id", "spanID") or ""),
        parent=str(_parent(span) or ""),
        name=str(_first(span, "name", "operationName") or ""),
        start=_seconds(span),
        attributes=attributes,
        error=_error(span, attributes),
        dropped_attributes=(dropped or attributes.get("otel.dropped_attributes_count")) not in (None, 0, "0"),
    )
