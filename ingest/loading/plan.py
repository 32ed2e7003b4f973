"""What a load is to read, what stops it, and what it leaves out."""

from collections import Counter
from dataclasses import dataclass, field

from yeti_db.errors import InputError, raise_together
from yeti_db.ingest.downloads.sources import is_remote, is_series
from yeti_db.ingest.entries import KINDS, Entry, GenesEntry
from yeti_db.ingest.formats.geo import NoGenesError
from yeti_db.ingest.loading.expand import Expander, default_name, local_file
from yeti_db.naming import check_name


@dataclass
class LeftOut:
    """An entry that failed without stopping the load."""

    entry: Entry
    error: InputError

    @property
    def worth_retrying(self) -> bool:
        return not isinstance(self.error, NoGenesError)

    @property
    def name(self) -> str:
        return self.entry.name or default_name(str(getattr(self.entry, self.entry.FILES[0])))


@dataclass
class Plan:
    """Holds one named entry for each dataset, in the order of loading. Any problem stops the whole load."""

    problems: list[str]
    entries: list[Entry] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    _series_of: dict[str, str] = field(default_factory=dict)
    """The series of each dataset that came from splitting one by platform."""

    def fail(self, entry: Entry, error: InputError) -> None:
        """Record a failure. An optional entry is left out, as is a platform without genes if its series has more."""
        self.entries = [other for other in self.entries if other is not entry]
        series = self._series_of.get(str(entry.name))
        others_remain = series and any(self._series_of.get(str(other.name)) == series for other in self.entries)
        if entry.optional or (isinstance(error, NoGenesError) and others_remain):
            self.left_out.append(LeftOut(entry, error))
            if self.left_out[-1].worth_retrying:
                from yeti_db.ingest.downloads.download import distrust

                for location in remote_files(entry):
                    distrust(location, error)
        elif str(error) not in self.problems:
            self.problems.append(str(error))

    def add(self, entry: Entry, expander: Expander) -> None:
        """Add the datasets of an entry as it was written."""
        if entry.optional and entry.SINGLE and entry.KIND != "orthologs":
            self.problems.append(f"{entry.KIND}: other inputs depend on this one, so it cannot be optional.")
            return
        try:
            parts = expander.split(entry)
        except InputError as error:
            self.fail(entry, error)
            return
        location = getattr(entry, "path", None)
        for part in parts:
            try:
                named = expander.complete(part)
                check_name(str(named.name))
            except InputError as error:
                self.fail(part, error)
                continue
            self.entries.append(named)
            if isinstance(location, str) and is_series(location):
                self._series_of[str(named.name)] = location


def make_plan(entries: list[Entry], problems: list[str]) -> Plan:
    """Expand patterns and series, downloading what that takes. `problems` holds those found so far."""
    plan, expander = Plan(list(problems)), Expander()
    for entry in sorted(entries, key=lambda entry: list(KINDS).index(entry.KIND)):
        if isinstance(entry, GenesEntry) and is_remote(entry.path):
            try:  # Without a network, say so now and not after every other address has timed out.
                local_file(entry.path, entry.sha256)
            except InputError as error:
                raise_together([*plan.problems, str(error)])
        plan.add(entry, expander)
    for name, times in Counter(entry.name for entry in plan.entries).items():
        if times > 1:
            plan.problems.append(f"{times} inputs would all be called {name!r}. Give each its own name.")
    return plan


def remote_files(entry: Entry) -> list[str]:
    """Return the URLs, accessions and public names among an entry's files."""
    values = [getattr(entry, role) for role in entry.FILES]
    locations = [one for value in values for one in (value if isinstance(value, list) else [value])]
    return [one for one in locations if isinstance(one, str) and is_remote(one)]
