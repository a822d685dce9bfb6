"""Turns the bug fixes in a repository's history into instances."""
