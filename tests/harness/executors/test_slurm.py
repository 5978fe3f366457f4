"""Against a real one-node Slurm: Debian's slurmctld, slurmd, slurm-client and munge."""

import os
import socket
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from tests.toy import computed_afresh_in_this_process, predictions, start, wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
KillWait=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=usual Nodes={host} Default=YES PriorityTier=1
PartitionName=urgent Nodes={host} PriorityTier=2 PreemptMode=OFF
"""


def output(command):
    return subprocess.run(command.split(), capture_output=True, text=True).stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    host = socket.gethostname().partition(".")[0]
    if not socket.gethostbyname(host).startswith("127."):
        pytest.skip("Slurm listens at the host name's address, which is not loopback here")
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder).chmod(0o755)
        Path(folder, "key").write_bytes(os.urandom(128))
        Path(folder, "key").chmod(0o600)
        text = CONFIGURATION.format(host=host, folder=folder, ports=[free_port(), free_port()])
        Path(folder, "slurm.conf").write_text(text)
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        files = {"socket": "munge", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        munge = ["munged", "--foreground", *(f"--{x}={folder}/{files[x]}" for x in files)]
        daemons = [subprocess.Popen(munge)]
        try:
            wait_until(Path(folder, "munge").exists, 10)
            daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
            wait_until(lambda: "idle" in output("sinfo --noheader"), 60)
            yield
        finally:
            output("scancel --user=root")
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


@pytest.mark.slurm
@pytest.mark.parametrize("interruption", ["pre-emption", "signal"])
def test_an_interrupted_job_is_requeued_and_scores_like_one_worker(cluster, watched, interruption):
    Path("hold").touch()
    process = start("run --executor slurm --method watched --method effort")
    wait_until(Path("hold-taken").exists)
    wait_until(lambda: len(output("squeue --noheader --array").splitlines()) == 1)
    if interruption == "signal":  # As before a time limit.
        output("scancel --signal=USR2 --name=flipbench")
    else:
        assert "Submitted" in output("sbatch --partition=urgent --cpus-per-task=2 --wrap=true")
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors

    assert len(watched()) == 12 + 11 + 4  # One whole cell, one until it waits, and its last epoch.
    on_slurm = pd.concat(map(predictions, ("watched", "effort")))
    assert on_slurm.equals(computed_afresh_in_this_process("unifd", "effort"))


@pytest.mark.slurm
def test_a_killed_job_is_named_and_costs_no_other(cluster, watched, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    Path("kill").touch()
    process = start("run --executor slurm --method watched --slurm cpus-per-task=2")
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 1
    assert Path(errors.split("its job was killed; see ")[1].splitlines()[0]).is_file()
    assert len(set(predictions("watched")["seed"])) == 1
    assert {threads for _, _, threads in watched()} == {2}


@pytest.mark.slurm
def test_slurms_own_refusal_is_passed_on(cluster, watched):
    errors = start("run --executor slurm --slurm partition=nowhere").communicate()[1]
    assert "Slurm refused the jobs" in errors.splitlines()[-1]
    assert "invalid partition" in errors.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--slurm time=60", "--slurm needs --executor slurm"),
        ("--executor slurm --slurm gpu", "--slurm got 'gpu'; write NAME=VALUE"),
        ("--executor slurm --slurm time=2:00:00", "give whole minutes"),
        ("--executor slurm --slurm output=log", "sets Slurm's `output` itself"),
    ],
)
def test_bad_options(workspace, refusal, monkeypatch, options, message):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert message in refusal(f"run {options}")


def test_without_slurm(workspace, refusal, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "no `sbatch` here" in refusal("run --executor slurm")
