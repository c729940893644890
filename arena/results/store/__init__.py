"""The results database. All SQL lives in this package. docs/results.md describes the tables."""
