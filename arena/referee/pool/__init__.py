"""One worker's long-lived bot processes: starting them, asking them, and timing them."""
