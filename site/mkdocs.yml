# Run by `make docs`, which sets TFOPS_BUILD. hooks.py adds every page that is not in docs/.
site_name: tfops
docs_dir: ../docs
site_dir: ../build/docs
use_directory_urls: false # so that links work from file://
strict: true
validation:
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: null
  custom_dir: theme
plugins: []
hooks:
  - hooks.py
markdown_extensions:
  - pymdownx.superfences
  - toc:
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # as on GitHub
