"""The settings of a running process."""

from pydantic import Field

from core.runtime.settings import EnvSettings


class MonitoringSettings(EnvSettings):
    metrics_port: int | None = Field(
        None, ge=1, le=65535, description="Serve `/health` and `/metrics` on this port."
    )
    metrics_host: str = Field("127.0.0.1", description="The address to serve them on.")
