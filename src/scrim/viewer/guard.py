"""Which requests the server answers.

Any site that the user visits can make their browser call a local port, either directly or under
a name of its own that it points at this machine (DNS rebinding). The Origin header gives away the
first, and the Host header the second.
"""

import ipaddress
import socket
from email.message import Message
from urllib.parse import urlsplit


def refusal(headers: Message, bound: str) -> str | None:
    """Why a server that listens on `bound` refuses a request, if it does."""
    hosts = headers.get_all("Host", [])
    if len(hosts) != 1 or not _names_this_machine(hosts[0], bound):
        return "This server does not answer under that host name."
    own = f"http://{hosts[0]}".lower()
    if any(origin.lower() != own for origin in headers.get_all("Origin", [])):
        return "This server answers its own pages only."
    # A browser names no origin when it fetches a script or a picture for another site.
    from_elsewhere = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if from_elsewhere and headers.get("Sec-Fetch-Dest") != "document":
        return "This server answers its own pages only."
    return None


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost"


def _names_this_machine(host: str, bound: str) -> bool:
    """The port is not compared, as a tunnel may have another."""
    try:
        parts = urlsplit(f"//{host}")
        name, _ = parts.hostname or "", parts.port
    except ValueError:
        return False
    if parts.netloc != host or "@" in host:
        return False
    if is_loopback(name) or is_loopback(bound):
        return is_loopback(name)
    try:
        ipaddress.ip_address(name)  # nobody can point an address somewhere else
    except ValueError:
        machine = socket.gethostname().lower()
        return name in (bound.lower(), machine, f"{machine}.local")
    return True
