"""Reading the audit trail: its page, API and export."""
