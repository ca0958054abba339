"""The log of a recording, and the timelines that project it."""
