name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the wheel
        run: |
          rustup update stable --no-self-update
          rustup component add llvm-tools
          pip install maturin
          if [ "$RUNNER_OS" = Linux ]; then guided=(--pgo --interpreter python); fi
          maturin build --profile dist "${guided[@]}" --out dist
      - name: Try it, and pack the program with its manual and completions
        run: |
          pip install --no-index --find-links dist sayso
          sayso check examples/skills/release-notes
          mkdir package
          cp "$(python -c 'import shutil; print(shutil.which("sayso"))')" README.md LICENSE-* package/
          sayso man -o package/sayso.1
          for shell in bash zsh fish powershell; do sayso completions "$shell" -o "package/sayso.$shell"; done
          tar -czf "dist/sayso-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C package .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
