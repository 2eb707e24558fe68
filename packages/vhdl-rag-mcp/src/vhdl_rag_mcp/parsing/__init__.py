"""A file to chunks and symbols."""
