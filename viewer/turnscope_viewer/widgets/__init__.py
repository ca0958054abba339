"""The kit that every screen is built from. It knows the core, and nothing of the window or its documents."""
