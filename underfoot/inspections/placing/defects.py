"""Keeps one defect for each thing that surveys have seen, with its reference, however its findings move.

Every function here expects the asset to be locked.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from underfoot.analyses.labels import INVENTORY
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, Defect, FieldCheck, Finding, KnownDepth, Observation, Review, Survey
from underfoot.inspections.models import findings as records
from underfoot.inspections.models.surveys import surveys_in_order
from underfoot.inspections.placing import defect_state, matching, neighbourhoods
from underfoot.inspections.placing.columns import ObservationColumns
from underfoot.inspections.placing.ground import AssetGround
from underfoot.inspections.placing.matching import ObservationRow
from underfoot.inspections.placing.neighbourhoods import Touched
from underfoot.inspections.placing.searched import passing, searched
from underfoot.inspections.rating import tallies
from underfoot.inspections.rating.ratings import Scope

BATCH = 5000
COPIED = [field.column for field in records.Measured._meta.fields]
_CHAIN = {  # what matching says of a defect
    "id": "bigint",
    "observation_id": "bigint",
    "number": "integer",
    "first_finding_id": "bigint",
    "missed_by": "jsonb",
    "first_seen_on": "date",
    "last_seen_on": "date",
    "is_inventory": "boolean",
    "is_possible": "boolean",
}


class _Claimant(NamedTuple):
    """A defect with a claim to a chain. Of several, one that was reviewed, or else the oldest, carries on."""

    is_unreviewed: bool
    number: int
    pk: int
    first_finding_id: int
    survey_id: int


def update_defects(ground: AssetGround, touched: Touched | None = None) -> Scope | None:
    """Make the defects agree with the observations: those round what was touched, or all.

    Gives what must be rated again, or None if that is all.
    """
    asset = ground.asset
    surveys = surveys_in_order(asset)
    every = Observation.objects.filter(survey__in=list(surveys))
    local = neighbourhoods.around(touched, asset, list(surveys)) if touched else None
    seen: dict[int, list[ObservationRow]] = {pk: [] for pk in surveys}
    for one in neighbourhoods.observation_rows(every) if local is None else local:
        seen[one.survey_id].append(one)
    near = set(surveys) if local is None else passing(asset, neighbourhoods.stretches_of(local))
    chains = matching.match_surveys(
        seen, lambda pk, earlier: searched(surveys[pk], earlier, ground, by_radar=pk in near)
    )
    written: list[int] = []
    unsure: list[int] = []
    for first in range(0, len(chains), BATCH):
        _store(chains[first : first + BATCH], surveys, asset, written, unsure)
    bulk.analyse(len(written), Finding, Observation, Defect)
    reviewed = Finding.objects.filter(defect__in=bulk.ids(written), version__gt=0).order_by()
    unsure += reviewed.values_list("defect", flat=True)
    defect_state.update_states(asset, Defect.objects.filter(pk__in=bulk.ids(unsure)))
    asset.last_analysed_on = max((one.day for one in surveys.values() if one.is_analysed), default=None)
    asset.save(update_fields=["last_defect_number", "last_analysed_on", "longest_m"])
    return None if local is None else Scope(set(written), local)


def _claimants(chains: Sequence[matching.Chain]) -> dict[int, list[_Claimant]]:
    """The existing defects, by the observation that holds their first finding."""
    findings = Finding.objects.filter(observation__in=bulk.ids(one.pk for chain in chains for one in chain.seen))
    firsts = {pk: rest for pk, *rest in findings.order_by().values_list("pk", "observation", "version", "survey")}
    heirs = defaultdict(list)
    claimants = Defect.objects.filter(first_finding__in=bulk.ids(firsts)).order_by()
    for number, pk, finding_id in claimants.values_list("number", "pk", "first_finding"):
        observation, version, survey_id = firsts[finding_id]
        heirs[observation].append(_Claimant(not version, number, pk, finding_id, survey_id))
    return heirs


def _store(
    chains: Sequence[matching.Chain], surveys: dict[int, Survey], asset: Asset, written: list[int], unsure: list[int]
) -> None:
    """Adds each defect to `written`, and to `unsure` if it has a history, and so may not stand as a new one does."""
    heirs = _claimants(chains)
    claims = [sorted(heir for one in chain.seen for heir in heirs.get(one.pk, ())) for chain in chains]
    new_ids = iter(bulk.new_ids(Defect, claims.count([])))
    lasting, absorbed, observations = [], [], []
    for chain, claimants in zip(chains, claims, strict=True):
        first, last = chain.seen[0], chain.measured
        if claimants:
            _, number, pk, first_finding_id, _ = claimants[0]
        else:
            asset.last_defect_number += 1
            number, pk, first_finding_id = asset.last_defect_number, next(new_ids), first.best_finding_id
        days = (str(surveys[one.survey_id].day) for one in (first, chain.seen[-1]))
        kind = last.label in INVENTORY, last.is_unsupported
        lasting.append((pk, last.pk, number, first_finding_id, chain.missed_by, *days, *kind))
        absorbed += [
            Defect(id=other, merged_into_id=pk, best_finding_id=finding_id, survey_id=survey_id)
            for _, _, other, finding_id, survey_id in claimants[1:]
        ]
        for one, change in zip(chain.seen, chain.changes(), strict=True):
            values = {"defect_id": pk, "defect_from_m": last.along_from_m, "change": change}
            observations.append(ObservationColumns(id=one.pk, **values))
        written += [pk, *(heir.pk for heir in claimants[1:])]
        unsure += [pk] if claimants or chain.seen[1:] or chain.missed_by else []
    bulk.update(absorbed, ["merged_into", "best_finding", "survey", "segment", "structure"])
    _pass_on_assignments(absorbed)
    bulk.update(observations, ["defect", "defect_from_m", "change"])
    _write_defects(asset, lasting, [one.pk for one in observations])


def _pass_on_assignments(absorbed: Sequence[Defect]) -> None:
    """Work that was given to someone stays theirs when its defect becomes part of one that was given to nobody."""
    if not absorbed:
        return
    going = Defect.objects.filter(pk__in=bulk.ids(one.pk for one in absorbed))
    for name, empty in (("assignee_id", None), ("order_number", "")):
        for pk, heir, value in going.exclude(**{name: empty}).values_list("pk", "merged_into", name):
            if Defect.objects.filter(pk=heir, **{name: empty}).update(**{name: value}):
                Defect.objects.filter(pk=pk).update(**{name: empty})  # or each placement would pass it on again


def _write_defects(asset: Asset, lasting: Sequence[tuple], observations: Sequence[int]) -> None:
    """Each defect takes the measurements of its last clear observation, and each finding the defect of its own.

    A defect has many indexes, so a new one is written once, and an old one only if it has changed.
    """
    defect, observation, finding = (model._meta.db_table for model in (Defect, Observation, Finding))
    kept = [*COPIED, "survey_id", "missed_by", "first_seen_on", "last_seen_on", "merged_into_id"]
    given = {name: f'o."{name}"' for name in (*COPIED, "survey_id")} | {name: f"c.{name}" for name in _CHAIN}
    del given["observation_id"]
    blank = Defect(asset=asset)
    rest = {field.column: getattr(blank, field.attname) for field in Defect._meta.fields if field.column not in given}
    columns = ", ".join(f"{name} {kind}" for name, kind in _CHAIN.items())
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {defect} AS d ({', '.join([*given, *rest])}) "
            f"SELECT {', '.join([*given.values(), *['%s'] * len(rest)])} "
            f"FROM json_to_recordset(%s) AS c ({columns}) JOIN {observation} o ON o.id = c.observation_id "
            f"WHERE o.id = ANY(%s::bigint[]) ORDER BY c.number "
            f"ON CONFLICT (id) DO UPDATE SET ({', '.join(kept)}) = ROW({_of('excluded', kept)}) "
            f"WHERE ROW({_of('d', kept)}) IS DISTINCT FROM ROW({_of('excluded', kept)})",
            [
                *rest.values(),
                json.dumps([dict(zip(_CHAIN, row, strict=True)) for row in lasting]),
                bulk.array(row[1] for row in lasting),
            ],
        )
        cursor.execute(
            f"UPDATE {finding} f SET defect_id = o.defect_id FROM {observation} o "
            "WHERE o.id = ANY(%s::bigint[]) AND f.observation_id = o.id AND f.defect_id IS DISTINCT FROM o.defect_id",
            [bulk.array(observations)],
        )


def _of(table: str, columns: Sequence[str]) -> str:
    return ", ".join(f"{table}.{column}" for column in columns)


def delete_findings(findings: QuerySet) -> None:
    """Delete findings. A defect that has others keeps its reference. Place the asset's surveys before committing."""
    others = Finding.objects.filter(defect=OuterRef("pk")).exclude(pk__in=findings).order_by("pk")
    Defect.objects.filter(Exists(others), first_finding__in=findings).update(first_finding=others.values("pk")[:1])
    kept = Finding.objects.filter(reviews=OuterRef("pk")).exclude(pk__in=findings)
    ties = Review.findings.through.objects
    going = set(ties.filter(finding__in=findings).values_list("review", "finding"))
    touched = {review for review, _ in going}
    staying = set(ties.filter(review__in=bulk.ids(touched)).values_list("review", "finding")) - going
    Review.objects.filter(pk__in=bulk.ids(touched - {review for review, _ in staying})).delete()
    Review.objects.filter(defect__first_finding__in=findings).update(defect=kept.values("defect")[:1])
    for related in (Review.findings.through, FieldCheck, KnownDepth):
        related.objects.filter(finding__in=findings).delete()
    gone = Defect.objects.filter(first_finding__in=findings)
    numbers = list(gone.values_list("asset", "number"))
    bulk.delete(gone)
    for asset_id, some in groupby(numbers, key=lambda row: row[0]):
        tallies.recount(asset_id, (number for _, number in some))
    bulk.delete(findings)
