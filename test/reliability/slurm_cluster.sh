# shellcheck shell=bash
# Starts a Slurm cluster in the caller's namespaces, which must be its own for the network, mounts,
# host name and processes. The daemons end with those. The node `large` has two CPUs and `small` has
# one. Each claims four GPUs, which are empty files.

start_slurm() {
  local home=/run/slurm node
  mount -t tmpfs none /run
  mkdir -p $home/state $home/{large,small}
  touch $home/gpu{0..3}
  hostname controller
  ip link set lo up
  # getaddrinfo ignores 127.0.0.1 when it asks whether the host has IPv4.
  ip address add 127.0.1.1/8 dev lo

  export SLURM_CONF=$home/slurm.conf
  printf '%s\n' >$SLURM_CONF \
    ClusterName=hmr SlurmUser=root 'SlurmctldHost=controller(127.0.0.1)' \
    "AuthInfo=socket=$home/munge,cred_expire=10" StateSaveLocation=$home/state \
    SlurmdSpoolDir=$home/%n SlurmdPidFile=$home/%n.pid TmpFS=$home/%n MailProg=/bin/true \
    SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory GresTypes=gpu \
    TaskPlugin=task/affinity ProctrackType=proctrack/linuxproc SlurmdParameters=config_overrides \
    'NodeName=DEFAULT Gres=gpu:4 RealMemory=2000' \
    'NodeName=large NodeAddr=127.0.0.1 Port=7001 CPUs=2' \
    'NodeName=small NodeAddr=127.0.0.1 Port=7002 CPUs=1' \
    'PartitionName=main Nodes=large,small Default=YES'
  echo "Name=gpu File=$home/gpu[0-3]" >$home/gres.conf

  mungekey --keyfile=$home/key
  munged --force --key-file=$home/key --socket=$home/munge --pid-file=$home/munge.pid \
    --seed-file=$home/seed --log-file=$home/munge.log
  slurmctld -L $home/controller.log
  for node in large small; do
    # shellcheck disable=SC2016 # for the inner shell
    unshare --uts sh -c 'hostname "$1" && slurmd -N "$1" -L "$2"' - $node $home/$node.log
  done
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
}

slurm_is_idle() { [[ $(sinfo --noheader --Node --format=%t | xargs) == "idle idle" ]]; }
