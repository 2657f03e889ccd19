#!/usr/bin/env bash
# Run the GPU tests, then the GPU benchmarks. Needs torch and the scientific packages, but not Ray,
# MLflow or DVC, which tests/conftest.py would import.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
export PYTHONPATH=src${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1

"$python" -c 'import torch; print(torch.cuda.get_device_name(), "with torch", torch.__version__)'
"$python" -m pytest --noconftest tests/models/test_gpu.py
for cuda_graphs in 0 1; do
    echo "SPECTRAIL_CUDA_GRAPHS=$cuda_graphs"
    SPECTRAIL_CUDA_GRAPHS=$cuda_graphs "$python" benchmarks/nets.py cuda
done
