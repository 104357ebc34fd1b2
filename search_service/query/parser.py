"""Parses queries with the company's glossary, without holding the event loop for a long one."""

from dataclasses import dataclass

from search_service.query.glossary import Glossary
from search_service.query.parse import Query, parse
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers


@dataclass
class QueryParser:
    workers: Workers
    glossary: Glossary

    async def parse(self, call: Call, text: str) -> Query:
        estimate = cost.of_parsing_query(text)
        return await self.workers.run_here(call, parse, text, self.glossary, cost=estimate)
