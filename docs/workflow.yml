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

      - name: Restore the models
        id: models
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ hashFiles('suites/**/*.yaml') }}
          restore-keys: models-

      # Vectors are keyed on their content, so the newest cache is a safe start.
      - name: Restore the vectors
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/clipcheck/*.sqlite
          key: vectors-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: vectors-

      - name: Gate
        run: clipcheck run suites --strict --junitxml=junit.xml

      - name: Publish the report, without photos
        if: ${{ !cancelled() }}
        run: clipcheck report --publish clipcheck-report

      # A plain actions/cache step would save nothing after a failed gate.
      - name: Save the models
        if: ${{ !cancelled() && steps.models.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/huggingface/hub
          key: ${{ steps.models.outputs.cache-primary-key }}

      - name: Drop the vectors that are out of use
        if: ${{ !cancelled() }}
        run: clipcheck cache prune --days 14

      - name: Save the vectors
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/clipcheck/*.sqlite
          key: vectors-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: clipcheck-report
          path: |
            clipcheck-report
            junit.xml
