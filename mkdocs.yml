site_name: Page One Arena
site_description: Bot tournaments for the card game Page One
use_directory_urls: false  # so that the built site also opens from a folder
theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from another site
plugins: [search]
hooks: [.ci/mkdocs_hooks.py]
markdown_extensions:
  - toc:
      permalink: true

# `make docs` builds with --strict, which turns each of these warnings into a failure.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /repository/

nav:
  - Start here: index.md
  - The game: game.md
  - For bot authors:
      - tutorial.md
      - bots.md
      - reference.md
      - levels.md
      - workbench.md
      - versions.md
      - tuning.md
      - tournaments.md
      - clocks.md
      - languages.md
      - entrants.md
      - systems.md
  - For teachers:
      - teachers.md
      - site.md
  - For organisers:
      - contest.md
      - sandbox.md
      - repository/SECURITY.md
  - For researchers:
      - api.md
      - reinforcement-learning.md
      - search.md
      - statistics.md
      - results.md
      - cluster.md
  - Reference:
      - commands.md
      - rules.md
      - repository/protocol/README.md
      - repository/CHANGELOG.md
  - For maintainers:
      - repository/CONTRIBUTING.md
      - architecture.md
      - contest-internals.md
      - speed.md
