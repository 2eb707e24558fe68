"""A headless Verdi: FSDB files, and tracing through a loaded design."""
