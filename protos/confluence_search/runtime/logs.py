"""Structured logs on stderr. Libraries' own loggers go through the same formatter."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, ExcInfo, Processor


def configure_logs(level: str, *, queries: bool = False) -> None:
    """Readable lines in a terminal, JSON lines anywhere else. Query text only with `queries`."""
    render: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(ensure_ascii=False)
    )
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    # Plain tracebacks: the richer kinds print local variables, and so secrets.
    if queries:
        processors.append(structlog.processors.format_exc_info)
    else:
        processors += [structlog.processors.ExceptionRenderer(_stack_alone), _without_query]
    structlog.configure(
        processors=[*processors, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=processors)
    )
    # Libraries log headers and bodies below this level.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def _without_query(_logger: object, _level: str, event: EventDict) -> EventDict:
    event.pop("query", None)
    return event


def _stack_alone(exc_info: ExcInfo) -> str:
    """An exception's message may quote the query or a page."""
    kind, _, stack = exc_info
    return f"{''.join(traceback.format_tb(stack))}{kind.__name__} (LOG_QUERIES shows its message)"
