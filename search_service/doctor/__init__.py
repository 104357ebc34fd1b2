"""`confluence-mcp doctor`: tries each thing that the service relies on, and says what to fix."""

from search_service.doctor.checks import diagnose

__all__ = ["diagnose"]
