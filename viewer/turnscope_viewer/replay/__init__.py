"""The Replay screen: what happened, what the model saw, and one block up close."""
