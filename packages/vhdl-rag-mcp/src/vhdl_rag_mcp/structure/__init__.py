"""Exact answers about a design: definitions, interfaces and the instance tree."""
