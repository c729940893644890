"""What referee and bot say to each other: the messages, the transports and the Python client."""
