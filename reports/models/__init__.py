from reports.models.exports import Export
from reports.models.reports import CountedProcedure, Draft, DraftState, Flag, Frozen, Kind, Paper, Report, Signers
from reports.models.schedules import Schedule
from reports.models.vendors import Acknowledgement, Delivery, Dispute, Outcome, ReleasedClip

__all__ = [
    "Acknowledgement",
    "CountedProcedure",
    "Delivery",
    "Dispute",
    "Draft",
    "DraftState",
    "Export",
    "Flag",
    "Frozen",
    "Kind",
    "Outcome",
    "Paper",
    "ReleasedClip",
    "Report",
    "Schedule",
    "Signers",
]
