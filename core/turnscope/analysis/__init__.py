"""Questions asked of a timeline, recorded or simulated."""
