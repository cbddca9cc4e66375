"""The old versions that a versioned S3 bucket keeps of every object that is deleted or replaced."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class OldVersions:
    """The ids of one object's old versions."""

    contents: list[str] = field(default_factory=list)
    markers: list[str] = field(default_factory=list)  # each stands for a deletion
    is_deleted: bool = False  # the object has no current version

    @property
    def in_order_of_removal(self) -> list[str]:
        """Markers come last, since removing one would bring back the content before it."""
        return [*self.contents, *self.markers]


def old_versions(pages: Iterable[Mapping[str, Any]]) -> dict[str, OldVersions]:
    """Group the pages of `ListObjectVersions` by key, leaving out the current versions."""
    found = defaultdict[str, OldVersions](OldVersions)
    for page in pages:
        for item in page.get("Versions", []):
            if not item["IsLatest"]:
                found[item["Key"]].contents.append(item["VersionId"])
        for item in page.get("DeleteMarkers", []):
            found[item["Key"]].markers.append(item["VersionId"])
            found[item["Key"]].is_deleted |= item["IsLatest"]
    return dict(found)
