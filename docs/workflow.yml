# Copy this to .github/workflows/clipcheck.yml, and set the line that installs clipcheck.
name: clipcheck

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      HF_HUB_DISABLE_TELEMETRY: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install
        run: |
          pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
          pip install "clipcheck @ git+https://github.com/OWNER/clipcheck@COMMIT"

      - name: Cache the models
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ hashFiles('suites/**/*.yaml') }}
          restore-keys: models-

      # Vectors are keyed on their content, so the newest cache is a safe start.
      - name: Restore the vectors
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/clipcheck
          key: vectors-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: vectors-

      - name: Gate
        run: clipcheck run suites --strict --junitxml=junit.xml

      - name: Publish the report, without photos
        if: ${{ !cancelled() }}
        run: |
          clipcheck report --publish clipcheck-report
          clipcheck cache prune --days 14

      - name: Save the vectors
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/clipcheck
          key: vectors-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: clipcheck-report
          path: |
            clipcheck-report
            junit.xml
