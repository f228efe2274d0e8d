#!/usr/bin/env bash
#SBATCH --job-name=arctic-publish
#SBATCH --nodes=1
#
# Publishes one slice of a range in each task of an array. The arguments are those of `arctic publish`:
#
#   sbatch --array=1-8 --cpus-per-task=8 --mem=16G slurm-publish.sh 2020-01..2024-12 --repo me/reddit --commit
#
# ARCTIC_SCRATCH        a disk of the node's own (default: $SLURM_TMPDIR, else $TMPDIR, else /tmp)
# ARCTIC_SLICES         how many slices there are, when the array is only some of them, as in --array=3,7
# ARCTIC_ATTEMPTS       how often to try while the Hub stalls (default: 20)
# ARCTIC_RETRY_SECONDS  the pause between tries (default: 60)
set -euo pipefail

refuse() {
  echo "slurm-publish.sh: $1" >&2
  exit 2
}

[[ ${SLURM_ARRAY_TASK_ID:-} ]] || refuse "submit it as an array: sbatch --array=1-8 slurm-publish.sh MONTHS ..."
if [[ ! ${ARCTIC_SLICES:-} ]] && ((SLURM_ARRAY_TASK_MIN != 1 || SLURM_ARRAY_TASK_MAX != SLURM_ARRAY_TASK_COUNT)); then
  refuse "give --array=1-N, or set ARCTIC_SLICES to run only some slices"
fi
slice=$SLURM_ARRAY_TASK_ID/${ARCTIC_SLICES:-$SLURM_ARRAY_TASK_COUNT}
for argument; do
  case ${argument%%=*} in
    --slice | --data-dir | --work-dir) refuse "each task sets its own ${argument%%=*}" ;;
  esac
done

# The index is SQLite, whose locks a network disk does not keep.
scratch=${ARCTIC_SCRATCH:-${SLURM_TMPDIR:-${TMPDIR:-/tmp}}}
filesystem=$(stat -f -c %T "$scratch")
case $filesystem in
  nfs* | lustre | gpfs | ceph | cifs | smb* | panfs | afs | fhgfs | beegfs)
    refuse "$scratch is on $filesystem; set ARCTIC_SCRATCH to a disk of the node's own"
    ;;
esac
store=$(mktemp -d "$scratch/arctic-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.XXXXXX")
trap 'rm -rf "$store"' EXIT
# With a trap, bash lets arctic stop before the store is removed.
trap 'exit 130' INT TERM

# Without the removal list a task would publish what was forgotten, and without the catalog miss the newer months.
usual=$(arctic info --template '{{.data_dir}}')
for name in forget.json catalog; do
  if [[ -e $usual/$name ]]; then cp -RL "$usual/$name" "$store/"; fi
done

for ((attempt = 1; ; attempt++)); do
  code=0
  arctic publish --slice "$slice" --data-dir "$store" --work-dir "$store/work" "$@" || code=$?
  # 3: none of this slice's months is out yet, as arctic has said.
  if ((code == 3)); then exit 0; fi
  if ((code != 75 || attempt >= ${ARCTIC_ATTEMPTS:-20})); then exit "$code"; fi
  echo "slice $slice stalled on attempt $attempt; trying again" >&2
  sleep "${ARCTIC_RETRY_SECONDS:-60}"
done
