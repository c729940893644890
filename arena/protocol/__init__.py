"""How the referee and a bot talk: the messages, how they are sent, and the Python client."""
