"""The recordings in the folders that the user chose: a table of them, and a search through them."""
