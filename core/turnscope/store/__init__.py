"""What is kept on disk: the disposable index, and what the user made."""
