"""Time zones as people name them: "GMT+3", "EST", "Tokyo", "India", "Europe/Lisbon"."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from importlib.resources import files

from core.model.clock import DAY_S, check_zone, fixed_zone, local_time
from core.model.errors import TimeError
from core.model.text import name_key, shorten

_OFFSET = re.compile(r"(?i)(?:utc|gmt)? ?([+−–-]) ?(\d\d?)(?:[:.]?([0-5]\d)|(\.5))?")
_ZONE_WORDS = re.compile(r"(?: (?:standard|daylight|summer))?(?: time(?: ?zone)?)?$")
# Whoever says "EST" in July means New York's clock, not a fixed five hours behind.
_SHORT_NAMES = {
    "UTC": "utc gmt zulu",
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "America/Anchorage": "akst akdt",
    "America/Halifax": "ast adt atlantic",
    "America/Sao_Paulo": "brt",
    "Pacific/Honolulu": "hst",
    "Pacific/Auckland": "nzt nzst nzdt",
    "Europe/London": "bst",
    "Europe/Paris": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Africa/Lagos": "wat",
    "Asia/Dubai": "gst",
    "Asia/Karachi": "pkt",
    "Asia/Kolkata": "ist",
    "Asia/Jakarta": "wib",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Manila": "pht",
    "Asia/Seoul": "kst",
    "Asia/Tokyo": "jst",
    "Australia/Sydney": "aet aest aedt",
    "Australia/Adelaide": "acst acdt",
    "Australia/Perth": "awst",
}
ABBREVIATIONS = frozenset(name for names in _SHORT_NAMES.values() for name in names.split())
# Places that the tz database doesn't name, or where it lists several zones and people mean one.
_PLACES = {
    "America/New_York": "ny, nyc, boston, miami, atlanta, philadelphia, dc, washington dc, "
    "east coast, us eastern, florida",
    "America/Chicago": "austin, dallas, houston, texas, us central",
    "America/Denver": "colorado, utah",
    "America/Los_Angeles": "la, sf, san francisco, san diego, seattle, california, west coast, "
    "us pacific",
    "America/Toronto": "ottawa",
    "America/Sao_Paulo": "brazil, rio, rio de janeiro, brasilia",
    "Pacific/Auckland": "nz, new zealand, wellington",
    "Europe/London": "uk, british, britain, united kingdom, england, scotland, wales, edinburgh, "
    "manchester",
    "Europe/Dublin": "irish",
    "Europe/Lisbon": "portugal, porto, wet",
    "Europe/Madrid": "spain, spanish, barcelona",
    "Europe/Paris": "french, central european",
    "Europe/Berlin": "german, munich, hamburg, frankfurt",
    "Europe/Rome": "italian, milan",
    "Europe/Zurich": "swiss, geneva",
    "Europe/Athens": "eastern european",
    "Europe/Kyiv": "ukraine",
    "Africa/Johannesburg": "cape town",
    "Africa/Maputo": "cat",
    "Africa/Nairobi": "eat",
    "Asia/Jerusalem": "tel aviv",
    "Asia/Dubai": "uae, abu dhabi",
    "Asia/Kolkata": "indian, delhi, new delhi, mumbai, bangalore, bengaluru, chennai, hyderabad",
    "Asia/Ho_Chi_Minh": "hanoi",
    "Asia/Shanghai": "china, beijing, shenzhen",
    "Asia/Seoul": "korea, south korea",
    "Asia/Tokyo": "japanese, osaka",
}


def read_zone(text: str, now: float, own: str = "UTC") -> str:
    """The zone that a text names and nothing more, or `TimeError`."""
    if zone := zone_named(text, now, own):
        return zone
    raise TimeError(
        f"I don't know “{shorten(text, 60)}” as one time zone. Name a large city in it, or say "
        "it like Europe/Lisbon, EST or UTC+3."
    )


def zone_named(text: str, now: float, own: str) -> str | None:
    """`own` is the speaker's zone: "IST" is not India's to someone in Dublin."""
    text = text.strip()
    if len(text) > 60:
        return None
    if offset := _OFFSET.fullmatch(text):
        ahead = timedelta(hours=int(offset[2]), minutes=30 if offset[4] else int(offset[3] or 0))
        is_real = ahead <= timedelta(hours=14)
        return check_zone(fixed_zone(ahead if offset[1] == "+" else -ahead)) if is_real else None
    if "/" in text:
        return _by_path().get(text.casefold().replace(" ", "_"))
    key = _ZONE_WORDS.sub("", name_key(text.replace(".", "")))
    seasons = (local_time(now + days * DAY_S, own) for days in (0, 182))
    if key != "utc" and key in {(season.tzname() or "").casefold() for season in seasons}:
        return own
    zones = _by_name().get(key, [])
    clocks = {
        tuple(local_time(now + n * 91 * DAY_S, z).utcoffset() for n in range(4)) for z in zones
    }
    return zones[0] if len(clocks) == 1 else None


def puts_month_first(zone: str) -> bool:
    """Whether 4/5 is in April there."""
    return zone.startswith("US/") or _countries().get(zone) in ("US", "CA", "PR", "PH")


@cache
def _by_path() -> dict[str, str]:
    zones = files("tzdata").joinpath("zones").read_text("utf-8").split()
    return {zone.casefold(): zone for zone in zones}


@cache
def _countries() -> dict[str, str]:
    return {row[2]: row[0] for row in _table("zone.tab")}


@cache
def _by_name() -> dict[str, list[str]]:
    names = {code: name_key(name) for code, name in _table("iso3166.tab")}
    countries: dict[str, list[str]] = {}
    for zone, code in _countries().items():
        countries.setdefault(names[code], []).append(zone)
    return {
        # Old names, such as Calcutta.
        **{_city(zone): [zone] for zone in _by_path().values() if not zone.startswith("Etc/")},
        **countries,
        **{_city(zone): [zone] for zone in _countries()},
        **{name: [zone] for zone, each in _SHORT_NAMES.items() for name in each.split()},
        **{name: [zone] for zone, each in _PLACES.items() for name in each.split(", ")},
    }


def _city(zone: str) -> str:
    return name_key(zone.rpartition("/")[2])


def _table(name: str) -> Iterator[list[str]]:
    rows = files("tzdata").joinpath("zoneinfo", name).read_text("utf-8").splitlines()
    return (row.split("\t") for row in rows if not row.startswith("#"))
