"""Ax's context events and turn payloads, as turn events and our own context events."""
