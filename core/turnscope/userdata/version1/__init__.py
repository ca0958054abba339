"""The upgrade of the notes and watches that Turnscope 0.1 saved. `upgrade` is the way in."""
