"""Questions about waveform dumps.

The server imports only `client`, `errors` and `times`. The rest runs in the worker process, which
keeps clear of the core's imports so that it starts quickly.
"""
