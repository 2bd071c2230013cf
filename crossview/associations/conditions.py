"""Yes-or-no descriptions of authors: binned attributes, geographic regions, and their conjunctions."""

from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans

from crossview.associations.authors import Authors
from crossview.associations.settings import AssociationSettings
from crossview.errors import InputError

MAX_CANDIDATES = 12_000
# Conditions that exclude one another, such as the bins of one attribute: each name with its members.
Family = dict[str, np.ndarray]


def bin_attribute(name: str, values: np.ndarray) -> Family:
    """Thirds, or as near as ties allow. An attribute with up to three values keeps them."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= 3:
        return {f"{name} = {value:.12g}": values == value for value in distinct}
    shares = np.cumsum(counts)[:-1] / len(values)
    low, high = (distinct[np.abs(shares - third).argmin()] for third in (1 / 3, 2 / 3))
    below, above = (_readable_cut(cut, distinct[distinct > cut][0]) for cut in (low, high))
    bins = {
        f"low {name} (≤ {below})": values <= low,
        f"middle {name} (> {below}, ≤ {above})": (low < values) & (values <= high),
        f"high {name} (> {above})": values > high,
    }
    return {label: members for label, members in bins.items() if members.any()}


def _readable_cut(last_inside: float, first_outside: float) -> str:
    """A short number that divides the authors in the same way."""
    middle = (last_inside + first_outside) / 2
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 18) for value in (last_inside, middle))
    return repr(next(cut for cut in rounded if last_inside <= cut < first_outside)).removesuffix(".0")


def find_regions(places: np.ndarray | None, settings: AssociationSettings) -> tuple[pd.DataFrame, np.ndarray]:
    """Cluster the authors on the globe by k-means. Returns the regions, largest first, and each author's (0: none)."""
    if places is None and settings.regions:
        raise InputError("--regions needs coordinates: columns lat and lon, or others named with --coordinates.")
    places = np.empty((0, 2)) if places is None else places
    known = ~np.isnan(places[:, 0])
    latitude, longitude = np.radians(places[known]).T
    points = np.column_stack([np.cos(longitude), np.sin(longitude), np.tan(latitude)]) * np.cos(latitude)[:, None]
    wanted = int(np.clip(len(points) // 100, 4, 12)) if settings.regions is None else settings.regions
    count = min(wanted, len(np.unique(points.round(9), axis=0)))
    region, centres = np.zeros(len(places), int), np.empty((0, 3))
    if count >= 2:
        kmeans = KMeans(count, n_init=10, random_state=settings.seed).fit(points)
        order = np.argsort(-np.bincount(kmeans.labels_, minlength=count), kind="stable")
        region[known], centres = np.argsort(order)[kmeans.labels_] + 1, kmeans.cluster_centers_[order]
    x, y, z = centres.T
    table = {
        "region": np.arange(1, len(centres) + 1),
        "latitude": np.degrees(np.arctan2(z, np.hypot(x, y))),
        "longitude": np.degrees(np.arctan2(y, x)),
        "authors": np.bincount(region, minlength=len(centres) + 1)[1:],
    }
    return pd.DataFrame(table), region


def _region_name(region: int, latitude: float, longitude: float) -> str:
    north, east = "N" if latitude >= 0 else "S", "E" if longitude >= 0 else "W"
    return f"region {region} ({abs(latitude):.1f}°{north} {abs(longitude):.1f}°{east})"


def candidate_conjunctions(
    authors: Authors, regions: pd.DataFrame, region_of_author: np.ndarray, depth: int
) -> tuple[list[str], sparse.csc_array]:
    """Names and 0/1 columns for the conjunctions of up to `depth` conditions that divide the authors in a new way."""
    families = [bin_attribute(str(name), values.to_numpy()) for name, values in authors.attributes.items()]
    if len(regions):
        centres = regions[["region", "latitude", "longitude"]].itertuples(index=False)
        families.insert(0, {_region_name(*centre): region_of_author == centre[0] for centre in centres})
    combined = [group for size in range(1, depth + 1) for group in combinations(families, size)]
    if (count := sum(prod(map(len, group)) for group in combined)) > MAX_CANDIDATES:
        raise InputError(
            f"These attributes make {count:,} conjunctions; the limit is {MAX_CANDIDATES:,}. "
            "Lower --depth or --regions, or name fewer attributes."
        )
    fewest = np.clip(len(authors) // 20, 10, 40)
    names, members_of, seen = [], [], set()
    for conditions in (conditions for group in combined for conditions in product(*(f.items() for f in group))):
        members = np.logical_and.reduce([mask for _, mask in conditions])
        # A condition and its opposite are one feature to a regression with an intercept.
        division = np.packbits(members ^ members[0]).tobytes()
        if fewest <= members.sum() <= len(authors) - fewest and division not in seen:
            seen.add(division)
            names.append(" & ".join(name for name, _ in conditions))
            members_of.append(np.flatnonzero(members))
    rows = np.concatenate([np.empty(0, int), *members_of])
    starts = np.cumsum([0, *map(len, members_of)])
    return names, sparse.csc_array((np.ones(len(rows)), rows, starts), shape=(len(authors), len(names)))
