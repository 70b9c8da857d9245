"""The records. Other code reads them freely, and writes them only through the services beside this package."""

from underfoot.inspections.models import alerts, audit, learning, preferences, sign_on
from underfoot.inspections.models.access import Membership, Project, Role, Token
from underfoot.inspections.models.assets import Asset, Rating, RuleSet, Segment, Structure
from underfoot.inspections.models.assignments import SegmentAssignment, SpanAssignment
from underfoot.inspections.models.decks import DeckStation, LineBars
from underfoot.inspections.models.figures import SegmentFigure
from underfoot.inspections.models.findings import Change, Defect, Finding, LinkedLine, Observation, Side, Span
from underfoot.inspections.models.jobs import Job, Queue, Status, Worker
from underfoot.inspections.models.layers import Core, LayerCorrection
from underfoot.inspections.models.photos import Photo, PhotoLandmarks, PhotoPair
from underfoot.inspections.models.reports import Report
from underfoot.inspections.models.results import AnalysisResult
from underfoot.inspections.models.summaries import AssetSummary, DailySummary
from underfoot.inspections.models.surveys import (
    LineFixes,
    ModelVersion,
    RadarLine,
    Run,
    RunItem,
    SourceFile,
    Stage,
    Survey,
    Transfer,
)
from underfoot.inspections.models.utility_runs import PlanSignOff, UtilityRun
from underfoot.inspections.models.verdicts import FieldCheck, KnownDepth, Reason, Review, SpanReview, State
