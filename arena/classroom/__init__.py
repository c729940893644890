"""A teacher's jobs: from a course site's download to marks."""
