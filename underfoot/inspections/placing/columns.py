"""Plain rows with the columns of the records that a placement writes by the hundred thousand."""

from underfoot.inspections import bulk
from underfoot.inspections.models import Defect, Finding, Observation

FindingColumns, ObservationColumns, DefectColumns = map(bulk.row_type, (Finding, Observation, Defect))
