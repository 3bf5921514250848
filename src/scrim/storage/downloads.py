"""Files that Scrim may not ship, fetched into the user's cache."""

import hashlib
import http.client
import os
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from scrim.errors import ScrimError, UserError
from scrim.storage.files import write_atomically

MAX_BYTES = 64 << 20
TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    return Path(os.environ.get("SCRIM_CACHE") or platformdirs.user_cache_dir("scrim", False))


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    licence: str

    @property
    def path(self) -> Path:
        return cache_folder() / self.url.rpartition("/")[2]

    def is_cached(self) -> bool:
        return self.path.is_file() and self._is_genuine(self.path.read_bytes())

    def fetch(self, mirror: str | None = None) -> None:
        """Puts the file in the cache, unless its hash is not the known one."""
        url = mirror or self.url
        if not url.lower().startswith(("http://", "https://")):
            raise UserError(f"Expected an http:// or https:// address, not {url}.")
        try:
            with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                data = response.read(MAX_BYTES)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise ScrimError(f"Could not download {url}: {error}.") from error
        if not self._is_genuine(data):
            raise ScrimError(
                f"{url} did not give the official file, whose SHA-256 is {self.sha256}. "
                "Nothing was kept."
            )
        write_atomically(self.path, data)

    def _is_genuine(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256
