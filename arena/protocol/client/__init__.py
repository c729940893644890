"""The code that runs in a Python bot's process. It receives requests and calls `play`."""
