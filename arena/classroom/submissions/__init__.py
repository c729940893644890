"""Turns a course site's download into one bot for each student. See docs/teachers.md."""
