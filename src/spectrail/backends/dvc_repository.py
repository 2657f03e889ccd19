"""A DVC repository that reads no settings from outside its own directory."""

from functools import cached_property
from pathlib import Path
from typing import Any

from dvc.config import Config
from dvc.repo import Repo

from spectrail.files import staged


class _RepositoryConfig(Config):
    #: The global and system levels, which `$DVC_GLOBAL_CONFIG_DIR` and `$DVC_SYSTEM_CONFIG_DIR`
    #: locate, could move the cache, link to it, or give our remote another endpoint.
    LEVELS = Config.REPO_LEVELS

    def _save_config(self, level: str, conf_dict: dict[str, Any]) -> None:
        """DVC truncates the file first, which loses it on a full disk."""
        path = self.files[level]
        try:
            with staged(Path(path)) as draft:
                self.files[level] = str(draft)
                super()._save_config(level, conf_dict)
        finally:
            self.files[level] = path


class IsolatedRepository(Repo):
    @cached_property
    def config(self) -> Any:
        return _RepositoryConfig(self.dvc_dir, config=self._config)

    @cached_property
    def site_cache_dir(self) -> str:
        """DVC would prefer `$DVC_SITE_CACHE_DIR` to any configured directory."""
        return str(Path(self.tmp_dir) / "site")
