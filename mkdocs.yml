site_name: regress
theme: readthedocs
nav:
  - index.md
  - choosing.md
  - formulas.md
  - coming-from.md
  - data.md
  - inference.md
  - effects.md
  - glm.md
  - additive.md
  - categorical.md
  - panels.md
  - events.md
  - clusters.md
  - mixed.md
  - diagnostics.md
  - selection.md
  - penalties.md
  - prediction.md
  - loess.md
  - robust.md
  - reports.md
  - scikit-learn.md
  - saving.md
  - dask.md
  - performance.md
  - correctness.md
  - architecture.md
  - api.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            inherited_members: true
            show_root_heading: true
            show_source: false
            show_bases: false
