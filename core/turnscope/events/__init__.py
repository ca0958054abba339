"""The events that every recording is read into."""
