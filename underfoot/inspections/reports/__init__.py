"""Issued files: the PDF report, the dig list, spreadsheets and geodata."""
