#!/usr/bin/env bash
# A survey as a Slurm array. Every task takes a share of the inputs, and all the GPUs it is given.
#   sbatch survey.sbatch CATALOGUE_FOLDER RESULTS_FOLDER
# Submit it again after a time limit or a failed node: finished work is not repeated.
#SBATCH --job-name=epicycle
#SBATCH --array=0-15
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=02:00:00
#SBATCH --requeue
set -euo pipefail

# With exec, Slurm's SIGTERM reaches the search, which then saves the part in hand.
exec epicycle search "$1" --output "$2/" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
  --min-period 0.02 --max-period 1000
