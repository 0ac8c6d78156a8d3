#!/usr/bin/env bash
# Our CPU Linpack against netlib HPL, as Debian's hpcc contains it: one input file, the same BLAS and cores.
# Usage: against_hpcc.sh [N [NB [P [Q [ROUNDS]]]]]. hpcc runs its other benchmarks too, which takes minutes.
set -euo pipefail

n=${1:-8000} nb=${2:-192} p=${3:-1} q=${4:-2} rounds=${5:-3}
shakedown=$(realpath "${BUILDDIR:-$(dirname "$0")/../../build}/shakedown")
command -v hpcc >/dev/null || { echo "install the package hpcc" >&2; exit 5; }

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# HPL's tuning is that of hpcc's own example, with look-ahead. Then its four lines for PTRANS.
printf '%s\n' title title HPL.out 8 1 "$n" 1 "$nb" 0 1 "$p" "$q" 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 \
  '#' 0 1 0 1 >hpccinf.txt

# The rate in a report, if its solve passed.
rate() { grep -q '\.\.\.\.\.\. PASSED' "$1" && awk '/^W[RC][0-9]/ { print $7 + 0 }' "$1"; }

export OPENBLAS_NUM_THREADS=1
launch=(mpirun -np $((p * q)) --bind-to core)
for ((round = 0; round < rounds; ++round)); do
  rm -f hpccoutf.txt
  "${launch[@]}" hpcc
  "${launch[@]}" "$shakedown" linpack --backend cpu -i hpccinf.txt >/dev/null
  theirs=$(rate hpccoutf.txt)
  ours=$(rate HPL.out)
  awk -v theirs="$theirs" -v ours="$ours" \
    'BEGIN { printf "netlib HPL %.1f, Shakedown %.1f GFLOP/s: %.3f times\n", theirs, ours, ours / theirs }'
done
