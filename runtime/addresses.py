"""Web addresses: which are on this machine, and so not for a proxy, and how one may be shown."""

import ipaddress
import os
import re
from urllib.parse import urlsplit
from urllib.request import getproxies_environment


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def without_password(url: str) -> str:
    """Up to the last `@`, since a password that was not escaped may hold any sign."""
    return re.sub(r"(?s)^(\w+://)?.*@", r"\1", url)


def is_on_this_machine(url: str) -> bool:
    """Servers print `0.0.0.0` as their address, and a client that is given it reaches loopback."""
    host = host_of(url).removesuffix(".")
    return is_loopback(host) or host in ("0.0.0.0", "::") or host.endswith(".localhost")


def keep_from_proxies(url: str) -> None:
    """For a library that takes its proxies from the environment alone. Other addresses stay as they are."""
    proxies = getproxies_environment()
    direct = proxies.pop("no", "")
    if proxies and is_on_this_machine(url) and {"*", host_of(url)}.isdisjoint(direct.split(",")):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{direct},{host_of(url)}".lstrip(",")
