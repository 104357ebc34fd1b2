#!/usr/bin/env bash
# Regenerates the Python stubs. Run as `uv run protos/generate.sh [OUTPUT_FOLDER]`.
set -euo pipefail
cd "$(dirname "$0")"
out=${1:-.}
python -m grpc_tools.protoc -I . \
  --python_out="$out" --grpc_python_out="$out" --mypy_out="quiet:$out" --mypy_grpc_out="quiet:$out" \
  confluence_search/v1/search_service.proto
python -m grpc_tools.protoc -I . --python_out="$out" --mypy_out="quiet:$out" \
  confluence_search/v1/content.proto confluence_search/v1/error_reason.proto
