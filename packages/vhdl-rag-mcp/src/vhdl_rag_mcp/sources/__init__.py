"""Where files come from: work trees on disk, and mirrors of git URLs."""
