site_name: catenc
site_description: Categorical columns to numbers, leak-free, exact and fast
site_dir: build/site
use_directory_urls: false  # so that the site also opens from a folder
strict: true
exclude_docs: catenc.1
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # a page fetches nothing from elsewhere
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

hooks: [scripts/site_pages.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - install.md
  - Guides:
      - guides/mixed-table.md
      - guides/fraud-stream.md
      - guides/large-file.md
  - Features:
      - encodings.md
      - choosing.md
      - auto.md
      - evaluate.md
      - keys.md
      - tags.md
      - history.md
      - streams.md
  - Front ends:
      - python.md
      - reference.md
      - migrating.md
      - command-line.md
      - spark.md
      - serving.md
      - c-api.md
  - Inside:
      - performance.md
      - file-format.md
      - architecture.md
      - CONTRIBUTING.md
