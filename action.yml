name: resample
description: Gate a model on scores with confidence intervals.
branding: {icon: bar-chart-2, color: blue}

inputs:
  command:
    description: >-
      What follows `resample`, such as: cv data.csv model.yaml --require 'roc_auc >= 0.8'.
      It is split into words as a shell would split it, but no shell ever sees it.
    required: true
  extras:
    description: The extras to install, between commas, such as parquet,onnx.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  cache-key:
    description: Keeps the cached fits of this gate apart from those of another.
    default: ${{ github.job }}-${{ strategy.job-index }}

outputs:
  exit-code:
    description: The exit code of resample, which is also that of this action.
    value: ${{ steps.run.outputs.exit-code }}
  report:
    description: The path of the Markdown report. It is written after an error too.
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    - name: Install resample
      shell: bash
      env:
        RESAMPLE_EXTRAS: ${{ inputs.extras }}
      # A newer scikit-learn could change the job's models, so what is installed stays as it is.
      run: |
        pins="$RUNNER_TEMP/resample-pins.txt"
        python -m pip list --format=freeze | sed -nE '/^(numpy|pandas|scipy|scikit-learn)==/p' > "$pins"
        python -m pip install --quiet --constraint "$pins" \
          "$GITHUB_ACTION_PATH${RESAMPLE_EXTRAS:+[$RESAMPLE_EXTRAS]}"
    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/resample-cache
        key: resample-${{ inputs.cache-key }}--${{ github.sha }}
        restore-keys: resample-${{ inputs.cache-key }}--
    - name: Run resample
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RESAMPLE_COMMAND: ${{ inputs.command }}
        RESAMPLE_CACHE: ${{ runner.temp }}/resample-cache
      run: python "$GITHUB_ACTION_PATH/scripts/action.py"
    - if: always()
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/resample-cache
        key: resample-${{ inputs.cache-key }}--${{ github.sha }}
