"""The results as web pages: written to a folder, or served live."""
