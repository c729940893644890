"""What runs inside a Python bot's process, between the socket and `play`."""
