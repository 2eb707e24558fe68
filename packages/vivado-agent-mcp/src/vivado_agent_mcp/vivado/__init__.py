"""Vivado's files and processes: installs, projects, runs and their launches."""
