"""A contest's site: the live site, with a front page, sign-in, uploads and an API."""
