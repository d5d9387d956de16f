"""The workers' own settings."""

from pydantic import Field

from core.runtime.settings import EnvSettings


class WorkerSettings(EnvSettings):
    worker_jobs: int = Field(
        4, ge=1, le=32, description="How many live jobs one worker process runs at once."
    )
