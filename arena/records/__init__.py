"""Plain data that the other parts pass around."""
