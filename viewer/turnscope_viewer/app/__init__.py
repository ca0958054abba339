"""The shell: the window, its documents, its actions and its workers."""
