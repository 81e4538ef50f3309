name: sayso
description: Audit the skills, hooks and MCP configurations of a repository.
branding:
  icon: shield
  color: gray-dark
inputs:
  path:
    description: What to audit.
    default: .
  sarif:
    description: Where to write SARIF, for github/codeql-action/upload-sarif.
    default: sayso.sarif
  arguments:
    description: Further arguments of `sayso check`, on one line or several, such as `--fail-on high --baseline sayso-baseline.toml`.
    default: ""
runs:
  using: composite
  steps:
    - name: Install sayso
      shell: bash
      # Cargo reads configuration from the working folder, which must not be the repository under audit.
      working-directory: ${{ github.action_path }}
      run: command -v sayso || cargo install --locked --path .
    - name: Audit
      shell: bash
      env:
        TARGET: ${{ inputs.path }}
        SARIF: ${{ inputs.sarif }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        # With no delimiter, `read` takes every line, and then fails at the end of its input.
        IFS=$' \t\r\n' read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        sayso check --allow-empty --format github --also "sarif=$SARIF" "${arguments[@]}" -- "$TARGET"
