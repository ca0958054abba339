"""Readers turn one format into events. Nothing after them asks which format a file had."""
