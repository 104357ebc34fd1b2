from importlib.util import find_spec

import pytest

from confluence_search.runtime.settings import SettingsError
from search_service.models.cross_encoder import LocalReranker

MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
has_extra = find_spec("torch") is not None


@pytest.mark.skipif(has_extra, reason="the extra `rerank` is installed")
def test_without_the_extra_the_setting_says_what_to_install():
    with pytest.raises(SettingsError, match='RERANK_MODEL needs the extra "rerank"'):
        LocalReranker(MODEL, 3)


@pytest.mark.skipif(not has_extra, reason="needs the extra `rerank`, and downloads the model")
async def test_the_real_model_prefers_the_answer_in_other_words():
    passages = [
        "Столовая открыта с девяти до шести.",
        "Восстановить доступ к учётной записи можно так.",
    ]
    canteen, access = await LocalReranker(MODEL, 60).score("забыл пароль, не могу войти", passages)
    assert access > canteen
