"""Runs, transcripts, replay, reports and the audit."""
