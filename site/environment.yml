# What `make docs` builds the site with.
name: tfops-site
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mkdocs=1.6
  - pygments
  - pymdown-extensions
