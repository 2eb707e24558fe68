"""Adding a server to the settings of the assistant that will start it."""
