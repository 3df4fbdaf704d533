#!/usr/bin/env bash
# cluster.sh COMMAND...: runs COMMAND beside a one-node Slurm with four placeholder GPUs.
# Both live in their own network, mount and process namespaces: they have loopback only, a real
# cluster's configuration is left alone, and every daemon and job ends with the command.
set -euo pipefail

if [ -z "${GENVSDISC_TEST_SLURM:-}" ]; then
    [ "$(id -u)" = 0 ] || { echo "The test cluster needs root." >&2; exit 2; }
    for program in munged slurmctld slurmd sbatch ip; do
        command -v $program >/dev/null ||
            { echo "Install: slurmctld slurmd slurm-client munge iproute2" >&2; exit 2; }
    done
    GENVSDISC_TEST_SLURM=$(mktemp -d)
    export GENVSDISC_TEST_SLURM
    trap 'rm -rf "$GENVSDISC_TEST_SLURM"' EXIT
    unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
    exit
fi

dir=$GENVSDISC_TEST_SLURM
unset SLURM_CONF
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, names do not resolve
chmod 755 "$dir"
mkdir "$dir"/{etc,state,spool}
mount -t tmpfs gpus "$(mktemp -d -p "$dir" devXXX)" # its own mount, where devices are allowed
devices=$(echo "$dir"/dev???)
for index in 0 1 2 3; do mknod "$devices/gpu$index" c 1 3; done

echo "Name=gpu Type=placeholder File=$devices/gpu[0-3]" >"$dir/etc/gres.conf"
cat >"$dir/etc/slurm.conf" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
KillWait=20
MinJobAge=3600
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:placeholder:4
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=accelerated Nodes=ALL State=UP
EOF
mkdir -p /etc/slurm
mount --bind "$dir/etc" /etc/slurm # job steps drop SLURM_CONF

(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
    --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
slurmctld
slurmd
for _ in $(seq 60); do
    if [ "$(sinfo --noheader --partition main --format %T 2>/dev/null)" = idle ]; then
        "$@" # not exec: this shell is process 1, and must reap the orphans
        exit
    fi
    sleep 0.5
done
echo "Slurm did not start:" >&2
tail "$dir"/*.log >&2
exit 1
