"""report.html: the dashboard's views in one offline file of bounded size."""

from evalcore.report.page import build_report, write_report

__all__ = ["build_report", "write_report"]
