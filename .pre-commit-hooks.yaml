- id: sayso
  name: sayso
  description: Audit the skills and other agent files of this repository.
  entry: sayso check --allow-empty
  language: rust
  pass_filenames: false

- id: sayso-installed
  name: sayso
  description: The same, with the sayso that is on the PATH.
  entry: sayso check --allow-empty
  language: system
  pass_filenames: false
