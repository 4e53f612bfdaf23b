"""A copy of this machine's root in which packages can be installed. What is written there is held in memory."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path


class PrivateRoot:
    """It needs root, in a mount namespace of its own. `root / "etc/passwd"` is a path in the copy."""

    def __init__(self):
        if os.readlink("/proc/self/ns/mnt") == os.readlink(f"/proc/{os.getppid()}/ns/mnt"):
            raise RuntimeError("run this under `unshare --mount`, as the scripts in scripts/platforms do")
        self.folder = Path(tempfile.mkdtemp(prefix="gpuledger-root-"))
        self.path = self.folder / "root"
        subprocess.run(["mount", "-t", "tmpfs", "changes", self.folder], check=True)
        for name in "root", "upper", "work":
            (self.folder / name).mkdir()
        subprocess.run(["mount", "-t", "overlay", "copy", self.path, "-o",
                        f"lowerdir=/,upperdir={self.folder}/upper,workdir={self.folder}/work"], check=True)
        # An empty /run keeps the packages' scripts from finding this machine's systemd.
        subprocess.run(["mount", "-t", "tmpfs", "run", self / "run"], check=True)
        subprocess.run(["mount", "--bind", "/dev", self / "dev"], check=True)

    def __truediv__(self, name):
        return self.path / name

    def close(self):
        subprocess.run(["umount", "--recursive", self.folder], check=True)
        self.folder.rmdir()

    def take(self, file):
        """Copies a file in. Returns its path there."""
        shutil.copyfile(file, self / "run" / file.name)
        return f"/run/{file.name}"

    def run(self, *command, user="root", expect=0, **variables):
        """Returns what it printed."""
        env = {"PATH": "/usr/sbin:/usr/bin", **{name: str(value) for name, value in variables.items()}}
        result = subprocess.run(["chroot", self.path, "setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups",
                                 *command], env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        if result.returncode != expect:
            raise AssertionError(f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout
