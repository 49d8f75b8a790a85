site_name: inloop
site_description: Trained models, once per event, inside multithreaded event loops
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Guides:
      - install.md
      - models.md
      - networks.md
      - columns.md
      - sets.md
      - steps.md
      - recipes.md
      - python.md
      - moving-from-narf.md
  - Reference:
      - formulas.md
      - cpp.md
      - cli.md
      - operators.md
      - numerics.md
      - performance.md
      - limits.md
  - Inside:
      - architecture.md
      - adding-an-operator.md
      - development.md
