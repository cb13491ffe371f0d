"""Interviews and client lists from files."""
