"""Understanding a finished build: timing, reports, and what changed since the last one."""
