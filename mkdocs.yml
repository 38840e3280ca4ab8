site_name: warpcomb
site_description: Exact algorithms on CPU vectors and GPU warps
site_dir: build/site
use_directory_urls: false
strict: true
exclude_docs: requirements.txt
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
hooks: [scripts/site_pages.py]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # As GitHub does.
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            # Apart from private names, these are the methods of Graph that only warpcomb calls.
            filters:
              - "!^(_|by_(node|edge)$|find$|host_edges$|is_several$|keep_linked_weights$|lags_under$|numbers$|refuse_unused_columns$|relink$)"
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - warpcomb: index.md
  - install.md
  - Approximate search: [approx.md, crispr.md, pcr.md, reads.md]
  - Multi-pattern search: [match.md]
  - Turbo coding: [turbo.md, receiver.md, link.md]
  - SVD: [svd.md, linalg.md]
  - Clustering: [cluster.md, segment.md]
  - DAGs: [dag.md, plans.md, builds.md, sweep.md]
  - For every module: [command.md, tables.md, arrays.md, files.md, limits.md, scaling.md, performance.md]
  - Reference:
      - reference/warpcomb.md
      - reference/approx.md
      - reference/match.md
      - reference/turbo.md
      - reference/linalg.md
      - reference/dag.md
      - reference/dask.md
      - reference/cpp.md
  - How it works:
      - methods/approx.md
      - methods/match.md
      - methods/turbo.md
      - methods/svd.md
      - methods/cluster.md
      - methods/segment.md
      - methods/dag.md
      - architecture.md
  - changelog.md
