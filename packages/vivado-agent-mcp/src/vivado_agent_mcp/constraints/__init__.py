"""Comparing a top's ports with its XDC files, before a build and without Vivado."""
