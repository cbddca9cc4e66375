#!/bin/bash
# One `plymill grade` as a Slurm job, with a Redis of its own and a worker for each task.
# It needs plymill, python3, redis-server and redis-cli on PATH. See docs/guides/cluster.md.
#
#   sbatch --nodes=4 --cpus-per-task=16 --time=8:00:00 ops/grade.sbatch LAKE DUMP [FLAG...]
#
#SBATCH --job-name=plymill
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -eu

# So that a job whose time limit is too short for any progress does not return for ever.
MAX_RESTARTS=20

if [ $# -lt 2 ] || [ -z "${SLURM_JOB_ID:-}" ]; then
    echo "Usage: sbatch [OPTION...] grade.sbatch LAKE DUMP [FLAG...]" >&2
    exit 2
fi
for program in plymill python3 redis-server redis-cli; do
    if ! command -v "$program" >/dev/null; then
        echo "$program is not on this node's PATH. Activate its environment, then submit again." >&2
        exit 2
    fi
done
export PLYMILL_LAKE=$1
shift

is_running() { kill -0 "$1" 2>/dev/null; }

start_redis() {
    local address=127.0.0.1 host=127.0.0.1 port password
    if [ "${SLURM_JOB_NUM_NODES:-1}" -gt 1 ]; then
        address=0.0.0.0 host=$(hostname)
    fi
    port=$(python3 -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])')
    password=$(python3 -c 'import secrets; print(secrets.token_hex(24))')
    # On standard input, since other users of the node can read a command line.
    redis-server - >&2 <<CONFIG &
bind $address
port $port
requirepass $password
save ""
loglevel warning
CONFIG
    redis=$!
    until REDISCLI_AUTH=$password redis-cli -p "$port" ping 2>/dev/null | grep -q PONG; do
        is_running "$redis" || { echo "Redis did not start." >&2; exit 1; }
        sleep 0.2
    done
    export PLYMILL_BROKER=redis://:$password@$host:$port/0
}

stop_servers() {
    if is_running "$workers"; then
        # This reaches the workers alone. A signal to srun would make it kill them.
        scancel --quiet --signal=TERM "$SLURM_JOB_ID" || true
        for _ in {1..50}; do
            is_running "$workers" && sleep 0.2
        done
    fi
    kill "$redis" 2>/dev/null || true
}

redis='' workers='' grade='' is_out_of_time=''
trap stop_servers EXIT
# Slurm sends SIGTERM to every process of the job. The script must last until the final commit.
trap 'is_running "$grade" || exit 1' TERM
trap 'is_out_of_time=yes; kill "$grade" 2>/dev/null || true' USR1

start_redis
srun --export=ALL ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} \
    plymill worker >&2 &
workers=$!
plymill grade "$@" &
grade=$!

# A signal ends `wait` early, so only the last one gives the exit code of `grade`.
while is_running "$grade"; do
    wait "$grade" || true
done
code=0
wait "$grade" || code=$?

if [ "$code" != 0 ] && [ -n "$is_out_of_time" ]; then
    if [ "${SLURM_RESTART_COUNT:-0}" -lt $MAX_RESTARTS ]; then
        echo "The time limit is near, so the job goes back into the queue." >&2
        stop_servers
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "The job has restarted $MAX_RESTARTS times. Submit it again with more --time." >&2
    fi
fi
exit "$code"
