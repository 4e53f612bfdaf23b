"""A real slurmctld, and a slurmd for each node, beside a Slurmdbd. The GPUs are dummies. It needs no privileges."""

import getpass
import re
import shutil
import unittest

from mariadb_server import free_port
from slurm_daemon import ADDRESS, PATH, Slurmdbd

NAME = "live"


class Cluster(Slurmdbd):
    def __init__(self, nodes):
        """`nodes` maps each node's name to the type and the number of its GPUs."""
        for program in "slurmctld", "slurmd":
            if not shutil.which(program, path=PATH):
                raise unittest.SkipTest(f"{program} is not installed")
        super().__init__()
        try:
            self.db = self.add_cluster(NAME)
            self._describe(nodes)
            self._spawn("slurmctld", "-D", "-i")
            self.wait_until(lambda: "is UP" in self._call("scontrol", "ping").stdout, "slurmctld to start")
            for node in nodes:
                self._spawn("slurmd", "-D", "-N", node, name=node)
            self.wait_until(lambda: self.run("sinfo", "-h", "-o", "%T").split() == ["idle"], "the nodes")
        except BaseException:
            self.close()
            raise

    def close(self):
        """A job's slurmstepd would outlive the daemons, and go on calling them."""
        try:
            if (self.folder / "hold").exists():
                self.run("scancel", f"--user={getpass.getuser()}")
                self.wait_until(lambda: not self.run("squeue", "-h"), "the job to be cancelled")
        finally:
            super().close()

    def start_job(self, *options):
        """Returns the id of a job that is running, and goes on until finish_job() or close()."""
        hold = self.folder / "hold"
        hold.touch()
        job = self.run("sbatch", "--parsable", f"--chdir={self.folder}", *options,
                       f"--wrap=touch started; while [ -e {hold} ]; do sleep 0.1; done").strip().split(";")[0]
        self.wait_until((self.folder / "started").exists, "the job to start")
        return job

    def finish_job(self, job):
        """Returns its start and end, once slurmdbd has stored them."""
        (self.folder / "hold").unlink()
        query = f"SELECT time_start, time_end FROM {{cluster}}_job_table WHERE id_job = {job} AND time_end > 0"
        self.wait_until(lambda: self.db.sql(query), "the job to end")
        return self.db.sql(query)[0]

    def _describe(self, nodes):
        user, folder = getpass.getuser(), self.folder
        conf = folder / "slurm.conf"
        kept = re.sub(r"(?m)^(ClusterName|SlurmctldHost)=.*\n", "", conf.read_text())
        types = sorted({f"gres/gpu:{kind}" for kind, _ in nodes.values()})
        lines = [f"ClusterName={NAME}", f"SlurmctldHost=localhost({ADDRESS})", f"SlurmdUser={user}",
                 "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny", f"StateSaveLocation={folder}/state",
                 f"SlurmctldPidFile={folder}/slurmctld.pid", f"SlurmdPidFile={folder}/%n.pid",
                 f"SlurmdSpoolDir={folder}/%n", "MailProg=/bin/true", "MpiDefault=none", "TaskPlugin=task/none",
                 "ProctrackType=proctrack/pgid", "SlurmdParameters=config_overrides", "SelectType=select/cons_tres",
                 "SelectTypeParameters=CR_CPU", "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0",
                 # A busy machine must not pass for a dead node.
                 "MessageTimeout=90", "BatchStartTimeout=300", "SlurmdTimeout=0",
                 "GresTypes=gpu", f"AccountingStorageTRES=gres/gpu,{','.join(types)}",
                 *(f"NodeName={node} NodeAddr={ADDRESS} Port={free_port()} CPUs=4 Gres=gpu:{kind}:{count}"
                   for node, (kind, count) in nodes.items()),
                 "PartitionName=gpu Nodes=ALL Default=YES State=UP"]
        conf.write_text(kept + "\n".join(lines) + "\n")
        for number in range(max(count for _, count in nodes.values())):
            (folder / f"gpu{number}").symlink_to("/dev/null")
        (folder / "gres.conf").write_text("".join(
            f"NodeName={node} Name=gpu Type={kind} File={folder}/gpu[0-{count - 1}]\n"
            for node, (kind, count) in nodes.items()))
        # Left to itself, slurmd would ask the machine's systemd for a cgroup. The plugin for version 1 does nothing
        # until it is used, and releases before 24.05 cannot do without one.
        can_disable = int(re.search(r"\d+", self.run("slurmd", "-V"))[0]) >= 24
        (folder / "cgroup.conf").write_text(f"CgroupPlugin={'disabled' if can_disable else 'cgroup/v1'}\n")
