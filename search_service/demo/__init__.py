"""A stand-in Confluence on loopback, with the real one's traps, for demos, tests and benchmarks."""

from search_service.demo.behaviour import Behaviour, Fault
from search_service.demo.content.beir import BEIR_FIRST_ID, beir_wiki
from search_service.demo.content.bundled import bundled_wiki
from search_service.demo.content.model import CLOUD_ID, USERS, Content, Space, User, Version, Wiki
from search_service.demo.server import DemoConfluence, LoggedRequest

__all__ = [
    "BEIR_FIRST_ID",
    "CLOUD_ID",
    "USERS",
    "Behaviour",
    "Content",
    "DemoConfluence",
    "Fault",
    "LoggedRequest",
    "Space",
    "User",
    "Version",
    "Wiki",
    "beir_wiki",
    "bundled_wiki",
]
