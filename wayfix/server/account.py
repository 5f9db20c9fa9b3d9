"""The system account that runs the server: the user's own, or `nobody` for root, whom PostgreSQL refuses."""

import os
import pwd
import stat
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from wayfix.errors import WayfixError


class ServerAccount:
    def __init__(self) -> None:
        self.stands_in_for_root = os.geteuid() == 0
        try:
            self.user = pwd.getpwuid(os.geteuid())
            self._account = pwd.getpwnam("nobody") if self.stands_in_for_root else self.user
        except KeyError as error:
            raise WayfixError(f"PostgreSQL needs an account in the system's user list: {error}") from error

    def claim_folder(self, folder: Path) -> None:
        """Makes a folder that only the server's account (and root) can enter."""
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid not in (self.user.pw_uid, self._account.pw_uid):
            raise WayfixError(f"{folder} is not a folder of yours, so the server cannot use it")
        folder.chmod(0o700)
        if status.st_uid != self._account.pw_uid:
            # Also its content: a workspace that root has copied or unpacked belongs to root.
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, self._account.pw_uid, self._account.pw_gid, follow_symlinks=False)

    def path_from_inside(self, folder: Path) -> str:
        """How a program started in `folder` names it. `nobody` may be unable to walk there from the top."""
        return "/proc/self/cwd" if self.stands_in_for_root else str(folder)

    def start(
        self, command: Sequence[str | Path], folder: Path, environment: Mapping[str, str], log: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        is_root = self.stands_in_for_root
        return subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            user=self._account.pw_uid if is_root else None,
            group=self._account.pw_gid if is_root else None,
            extra_groups=[] if is_root else None,
        )
