#!/usr/bin/env bash
# A one-node Slurm on loopback, for tests: `tools/slurm.sh start`, then `tools/slurm.sh stop`.
# Needs root and Debian's slurm-wlm and munge. It will not touch a configuration that it did not write.
set -euo pipefail

config=/etc/slurm/slurm.conf
cgroups=/etc/slurm/cgroup.conf
state=/run/vicinal-slurm
mark="# Written by Vicinal's tools/slurm.sh"

refuse_foreign() {
    for file in "$config" "$cgroups"; do
        if [ -e "$file" ] && ! grep -qxF "$mark" "$file"; then
            echo "$file belongs to a real Slurm; leaving it alone." >&2
            exit 1
        fi
    done
}

stop_daemon() {
    local pid
    pid=$(cat "$2" 2>/dev/null) || return 0
    [ "$(cat "/proc/$pid/comm" 2>/dev/null)" = "$1" ] || return 0
    kill "$pid"
    for _ in $(seq 100); do
        grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 0
        sleep 0.1
    done
    kill -9 "$pid"
}

stop() {
    [ -e "$config" ] || return 0
    timeout 5 scancel --partition=main 2>/dev/null || true
    stop_daemon slurmd "$state/slurmd.pid"
    stop_daemon slurmctld "$state/slurmctld.pid"
    stop_daemon munged "$state/munge/pid"
    rm -rf "$config" "$cgroups" "$state"
}

start() {
    stop
    # Slurm binds to the address of the host's name, which must therefore be loopback.
    case "$(getent ahostsv4 "$(hostname)")" in
        127.*) ;;
        *) echo "$(hostname) does not resolve to loopback; add it to /etc/hosts as 127.0.0.1." >&2; exit 1 ;;
    esac
    install -d "$state/controller" "$state/node" "$(dirname "$config")"
    install -d -o munge -g munge "$state/munge"
    # Here rather than under SLURM_CONF, which srun loses inside jobs.
    cat > "$config" <<CONFIG
$mark
ClusterName=test
SlurmctldHost=localhost
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge/socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
NodeName=localhost CPUs=$(nproc) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024 * 0.9)}' /proc/meminfo)
PartitionName=main Nodes=ALL Default=YES State=UP
CONFIG
    printf '%s\nCgroupPlugin=cgroup/v1\n' "$mark" > "$cgroups"
    runuser -u munge -- munged --socket="$state/munge/socket" --pid-file="$state/munge/pid" \
        --log-file="$state/munge/log" --seed-file="$state/munge/seed"
    slurmctld
    slurmd -N localhost
    for _ in $(seq 60); do
        if [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
            echo "Slurm is up."
            return
        fi
        sleep 0.5
    done
    tail "$state"/*.log >&2
    stop
    exit 1
}

case "${1:-}" in
    start | stop) refuse_foreign; "$1" ;;
    *) echo "Usage: $0 start|stop" >&2; exit 2 ;;
esac
