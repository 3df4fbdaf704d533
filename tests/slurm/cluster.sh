#!/usr/bin/env bash
# cluster.sh COMMAND...: runs COMMAND beside a one-node Slurm with accounting and four
# placeholder GPUs.
# Both live in their own network, mount and process namespaces: they have loopback only, a real
# cluster's configuration is left alone, and every daemon and job ends with the command.
set -euo pipefail

if [ -z "${GENVSDISC_TEST_SLURM:-}" ]; then
    [ "$(id -u)" = 0 ] || { echo "The test cluster needs root." >&2; exit 2; }
    for program in munged slurmctld slurmd slurmdbd sbatch mariadbd ip; do
        command -v $program >/dev/null ||
            { echo "Install: slurmctld slurmd slurmdbd slurm-client mariadb-server munge iproute2" >&2; exit 2; }
    done
    GENVSDISC_TEST_SLURM=$(mktemp -d)
    export GENVSDISC_TEST_SLURM
    trap 'rm -rf "$GENVSDISC_TEST_SLURM"' EXIT
    unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
    exit
fi

dir=$GENVSDISC_TEST_SLURM
export SLURM_CONF=$dir/etc/slurm.conf
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, names do not resolve
chmod 755 "$dir"
mkdir "$dir"/{etc,state,spool}
mount -t tmpfs gpus "$(mktemp -d -p "$dir" devXXX)" # its own mount, where devices are allowed
devices=$(echo "$dir"/dev???)
for index in 0 1 2 3; do mknod "$devices/gpu$index" c 1 3; done

cat >"$dir/etc/gres.conf" <<EOF
Name=gpu Type=place-holder File=$devices/gpu[0-3]
Name=token Count=1 Flags=CountOnly
EOF
(umask 077 && cat >"$dir/etc/slurmdbd.conf") <<EOF
DbdHost=localhost
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
PidFile=$dir/slurmdbd.pid
LogFile=$dir/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
EOF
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
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=localhost
AccountingStoragePass=$dir/munge.socket
AccountingStorageEnforce=associations,limits,qos
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
GresTypes=gpu,token
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=128000 Features=fast \
    Gres=gpu:place-holder:4,token:1
PartitionName=main Nodes=ALL Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=accelerated Nodes=ALL PriorityTier=2 PreemptMode=OFF
PartitionName=short Nodes=ALL PriorityTier=2 PreemptMode=OFF MaxTime=60
PartitionName=preemptible Nodes=ALL PriorityTier=1
EOF

(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
    --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
database=(--no-defaults --datadir="$dir/database" --user=root --innodb-flush-log-at-trx-commit=0)
mariadb-install-db "${database[@]}" --skip-test-db >"$dir/mariadb.log" 2>&1
mariadbd "${database[@]}" --socket="$dir/mariadb.socket" --pid-file="$dir/mariadb.pid" \
    --bind-address=127.0.0.1 --skip-grant-tables >>"$dir/mariadb.log" 2>&1 &
for _ in $(seq 120); do [ -S "$dir/mariadb.socket" ] || sleep 0.5; done
slurmdbd
for _ in $(seq 120); do sacctmgr -n show cluster >/dev/null 2>&1 && break || sleep 0.5; done
add() { sacctmgr -i add "$@" >>"$dir/sacctmgr.log"; }
add cluster test
add qos long
add account lab,limited
add user root account=lab qos=normal,long
add user root account=limited MaxSubmitJobs=1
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
