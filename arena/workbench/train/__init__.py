"""`arena train`: trains a neural network bot against other bots."""
