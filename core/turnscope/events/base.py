"""What all event models share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt
from pydantic.alias_generators import to_camel

from turnscope.events.terms import LARGEST_COUNT

Event = dict[str, Any]
"""An event as JSON. The models only validate events as they are read. The rest of the code handles plain dicts."""

Count = Annotated[StrictInt, Field(ge=0, le=LARGEST_COUNT)]


class Model(BaseModel):
    """camelCase on the wire. Unknown fields are kept."""

    model_config = ConfigDict(extra="allow", alias_generator=to_camel, validate_by_name=True, defer_build=True)


class EventModel(Model):
    def to_json(self) -> Event:
        """The event as it is written. A field that was never set stays absent, which differs from null."""
        tag = "type" if "type" in type(self).model_fields else "kind"
        return {tag: getattr(self, tag), **self.model_dump(by_alias=True, exclude_unset=True)}
