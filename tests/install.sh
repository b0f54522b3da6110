#!/usr/bin/env bash
# Installs the package from a wheel, then from the last commit by a git URL, and each time runs it
# outside the checkout.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$project/sample_data/graduates.csv" data.csv
cp "$project/configs/graduates.yaml" spec.yaml
"${PYTHON:-python3}" -m venv venv
PATH="$work/venv/bin:$PATH"

use() {
    resample --version
    for command in holdout cv nested bootstrap compare curve; do
        resample "$command" data.csv spec.yaml --quiet -o "$command.html" > "$command.txt"
        grep -q '95% interval' "$command.txt"
        grep -q '<svg' "$command.html"
    done
    python - <<'PYTHON'
import sys
from importlib.resources import files

import resample_cli

assert resample_cli.__file__.startswith(sys.prefix), resample_cli.__file__
assert (files(resample_cli) / "py.typed").is_file()
assert resample_cli.cv("data.csv", "spec.yaml").models["polynomial"].selected == {"degree": 4}
PYTHON
    rm ./*.html ./*.txt
    echo "Installed from $1, it works."
}

pip wheel -q --no-deps -w dist "$project"
pip install -q dist/*.whl
use "a wheel"
pip uninstall -q -y resample-cli
pip install -q "git+file://$project"
use "a git URL"
