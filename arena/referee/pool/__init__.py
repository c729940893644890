"""The referee's I/O: one worker's bot processes, their channels, clocks and share of the host."""
