"""The API. Whatever a page does, it does too."""

from rest_framework.routers import SimpleRouter

from reports.api import disputes, drafts, issued, portal, proofs

router = SimpleRouter()
router.register("reports", issued.ReportEndpoint)
router.register("report-drafts", drafts.DraftEndpoint, "report-draft")
router.register("report-schedules", drafts.ScheduleEndpoint, "report-schedule")
router.register("disputes", disputes.DisputeEndpoint)
router.register("exports", proofs.ExportEndpoint)
router.register("seals", proofs.SealEndpoint, "seal")
router.register("vendor/reports", portal.VendorReportEndpoint, "vendor-report")
router.register("vendor/clips", portal.VendorClipEndpoint, "vendor-clip")
