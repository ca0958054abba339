"""Axon's window and pruner, as shipped, as documented, and in a variant of ours."""
