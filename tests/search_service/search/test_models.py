"""The LLM and the remote reranker, each played by a small HTTP server."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import DemoConfluence, bundled_wiki
from tests.support.service import service_for


@pytest.fixture
async def confluence():
    async with DemoConfluence(bundled_wiki()) as site:
        yield site


@pytest.fixture
async def model():
    """Answers any POST with `model.answer(body)`, and records it in `model.asked`."""

    async def handle(request):
        body = await request.json()
        server.asked.append((request.path, request.headers.get("Authorization"), body))
        return await server.answer(body)

    app = web.Application()
    app.router.add_post("/{path:.*}", handle)
    async with TestServer(app) as server:
        server.asked, server.url = [], str(server.make_url("")).rstrip("/")
        yield server


async def hang(_):
    await asyncio.Event().wait()


async def fail(_):
    return web.Response(status=401, text="bad key sk-secret")


async def babble(_):
    return web.json_response({"results": [{"index": 99, "relevance_score": 1}], "choices": []})


async def rewrite(_):
    return web.json_response({"choices": [{"message": {"content": "1. медицинская страховка"}}]})


async def search(confluence, settings, query, **fields):
    async with service_for(confluence, **settings) as service:
        return await service.SearchContent(pb.SearchContentRequest(query=query, **fields))


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
@pytest.mark.parametrize("mode", [{}, {"multi_pass": False}, {"score_merge": True}])
async def test_rewrites_join_every_mode(confluence, model, path, mode):
    model.answer = rewrite
    settings = {"llm_rewrite_endpoint": model.url + path, "llm_rewrite_model": "small"}
    response = await search(confluence, settings, "ДМС", llm_rewrite=True, **mode)
    assert (response.results[0].id, response.warnings) == ("1004", [])
    ((asked_path, key, body),) = model.asked
    assert (asked_path, key, body["model"]) == ("/v1/chat/completions", None, "small")


async def test_the_first_requests_do_not_wait_for_the_llm(confluence, model):
    async def after_confluence(body):
        while not any("/search" in request.path for request in confluence.requests):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return await rewrite(body)

    model.answer = after_confluence
    settings = {"llm_rewrite_endpoint": model.url, "llm_rewrite_model": "m"}
    assert not (await search(confluence, settings, "ДМС", llm_rewrite=True)).warnings


@pytest.mark.parametrize("answer", [hang, fail, babble])
@pytest.mark.parametrize(("prefix", "name"), [("llm_rewrite", "LLM"), ("rerank", "reranker")])
async def test_a_search_goes_on_without_a_failed_model(confluence, model, answer, prefix, name):
    model.answer = answer
    given = {"endpoint": model.url, "model": "m", "api_key": "sk-secret", "timeout": 0.2}
    settings = {f"{prefix}_{key}": value for key, value in given.items()}
    response = await search(confluence, settings, "отпуск", llm_rewrite=prefix == "llm_rewrite")
    assert response.results[0].id == "1001"
    assert name in response.warnings[0]
    assert "sk-secret" not in str(response)
    assert model.asked[0][1] == "Bearer sk-secret"


async def test_asking_for_an_llm_that_is_not_set_is_a_warning(confluence):
    response = await search(confluence, {}, "отпуск", llm_rewrite=True)
    assert "LLM_REWRITE_ENDPOINT is not set" in response.warnings[0]


@pytest.mark.parametrize(("low", "high"), [(-8, 6), (0.0001, 0.99)])
async def test_the_reranker_can_lift_a_page_with_logits_or_probabilities(
    confluence, model, low, high
):
    async def prefer_sick_leave(body):
        scores = [high if text.startswith("Больничный") else low for text in body["documents"]]
        results = [{"index": index, "relevance_score": score} for index, score in enumerate(scores)]
        return web.json_response({"results": results[::-1]})

    model.answer = prefer_sick_leave
    response = await search(confluence, {"rerank_endpoint": model.url}, "отпуск", explain=True)
    first = response.results[0]
    assert (first.id, first.signals[-1].name, model.asked[0][0]) == (
        "1002",
        "reranker",
        "/v1/rerank",
    )


@pytest.mark.parametrize("path", ["", "/rerank"])
async def test_tei_is_recognised_once(confluence, model, path):
    async def like_tei(body):
        if model.asked[-1][0] != "/rerank":
            return web.Response(status=404)
        if "texts" not in body:
            return web.Response(status=422, text="missing field `texts`")
        scores = [6 if text.startswith("Больничный") else -8 for text in body["texts"]]
        return web.json_response([{"index": i, "score": s} for i, s in enumerate(scores)][::-1])

    model.answer = like_tei
    async with service_for(confluence, rerank_endpoint=model.url + path) as service:
        for _ in range(2):
            response = await service.SearchContent(pb.SearchContentRequest(query="отпуск"))
            assert (response.results[0].id, response.warnings) == ("1002", [])
    assert ["texts" in body for _, _, body in model.asked] == [False, True, True]
