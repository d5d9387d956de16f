"""Hosts that give each process a disk of its own, and throw it away."""

import os
from pathlib import Path

from core.model.errors import SetupError

# A variable that each host sets. All but Heroku can mount a lasting volume.
_HOSTS = {
    "DYNO": "Heroku",
    "RENDER": "Render",
    "RAILWAY_ENVIRONMENT_ID": "Railway",
    "RAILWAY_ENVIRONMENT": "Railway",
    "FLY_APP_NAME": "Fly.io",
    "K_SERVICE": "Cloud Run",
    "VCAP_APPLICATION": "Cloud Foundry",
}
_THROWAWAY_MOUNTS = {"/", "/app", "/tmp", "/dev/shm"}


def require_lasting_disk(home: Path) -> None:
    host = next((name for variable, name in _HOSTS.items() if os.environ.get(variable)), None)
    if host is None:
        return
    # Dokku sets Heroku's variable too.
    has_volumes = host != "Heroku" or any(name.startswith("DOKKU_") for name in os.environ)
    mount = next(folder for folder in (home, *home.parents) if folder.is_mount())
    if not has_volumes or str(mount) in _THROWAWAY_MOUNTS:
        volume = ", or point CAIRN_HOME at a mounted volume and use `cairn run`" * has_volumes
        raise SetupError(
            f"On {host} this process's disk is thrown away, and a store there would lose "
            f"everything. Set CAIRN_GRAPH_URL and CAIRN_REDIS_URL{volume}."
        )
