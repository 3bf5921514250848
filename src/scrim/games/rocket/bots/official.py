"""The files that the authors of Necto, Nexto and Element publish."""

import hashlib
from pathlib import Path

import safetensors
import safetensors.numpy

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.storage.downloads import MAX_BYTES, Download
from scrim.storage.torchscript import read_pickled_weights, read_weights

LICENCE = (
    "Necto and Nexto are by Rolv-Arild and the RLGym community "
    "(https://github.com/Rolv-Arild/Necto), under CC BY-NC-SA 4.0 "
    "(https://creativecommons.org/licenses/by-nc-sa/4.0/): give credit, no commercial use, and "
    "share what you derive under the same terms. A policy distilled from them may inherit it."
)
GITHUB = "https://raw.githubusercontent.com/Rolv-Arild"
NEXTO = Download(
    f"{GITHUB}/Necto/dd6ccc6aed0d7dee088a889e39eae66580ebc4a8/rlbot-support/Nexto/nexto-model.pt",
    "bf5343b5eeacac6bf7cdb75dac4a5c14ba0f94d820eae75f00a211b6119d69fa",
    LICENCE,
)
NECTO = Download(
    f"{GITHUB}/rocket-learn/976e255c82fb53c92ddf0975c8e9ab81f6cf333a"
    "/rocket_learn/agent/pretrained_agents/necto/necto-model-30Y.pt",
    "537675bf4adb7dd4c9be06e2f430816be069684ee5fdd06b44a4bd08baaafb79",
    LICENCE,
)
ELEMENT = Download(
    "https://raw.githubusercontent.com/RLBot/RLBotPack/0033a98d4e060670f334f60f7f8dc5ee21ba93bb"
    "/RLBotPack/Element/model.p",
    "b3b4a68fce47f3096b4088ce31cd359161539131a3afde8f206cb067254431f2",
    "Element is by Rangler. It is part of RLBotPack (https://github.com/RLBot/RLBotPack), under "
    "the MIT licence.",
)
KNOWN = {
    NEXTO.sha256,
    NECTO.sha256,
    "d0285f2ccce90dc3225d11b83b8729a89b6085f0f2433fdc9cca0c3146913632",  # Necto 20Y
    "fa3b91627ec176874c1cc59c6c3ec4f2918380611dad557dd16dfc0d9094d4bf",  # Necto 10Y
    "137f94924afb0402af7ae9f12b7f2d7e47adff962afad4dbed7bf864c34c542b",  # Necto for RLBot
}


def read(path: Path) -> dict[str, Array]:
    """The weights in an official file, or in a safetensors file with the same keys."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    digest = hashlib.sha256(data).hexdigest()
    if digest in KNOWN:
        return read_weights(data)
    if digest == ELEMENT.sha256:
        return read_pickled_weights(data)
    try:
        return safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise UserError(
            f"{path} is neither safetensors nor an official file, by its SHA-256. TorchScript and "
            "pickles are code, so Scrim opens no other. `scrim fetch` downloads the official ones."
        ) from error
