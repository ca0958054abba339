"""Sweeps strategies and their parameters over recordings, and recommends a setting."""
