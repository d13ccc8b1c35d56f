"""Conversations of many turns: the caches that a local model keeps, the size of the run, and the window."""

import json
import re
from pathlib import Path

import pytest
import torch
import transformers
from local_models import BASE, CHAT, TINY, tiny_model
from samples import stored
from scripted_server import completion

import pystim
from pystim.elicitation.backends import grouping, kept_caches
from pystim.elicitation.backends.kept_caches import KeptCaches

LLAMA = transformers.LlamaConfig(vocab_size=50257, intermediate_size=32, num_key_value_heads=1, **TINY)


@pytest.fixture
def computed(monkeypatch):
    """How many conversations and new tokens each pass has."""
    passes, forward = [], KeptCaches._forward

    def counted(self, batch):
        passes.append((len(batch), sum(len(own) - len(cache.tokens) for cache, own in batch.items())))
        return forward(self, batch)

    monkeypatch.setattr(KeptCaches, "_forward", counted)
    return passes


@pytest.mark.parametrize("config", [LLAMA, transformers.GPT2Config(**TINY)], ids=["llama", "gpt2"])
def test_kept_caches_give_the_logits_of_a_fresh_pass(config, computed, monkeypatch):
    monkeypatch.setattr(kept_caches, "MOST_NEW_TOKENS", 100)
    network, start = tiny_model(config), tuple(range(100, 180))
    kept, talks = KeptCaches(network), [start, start, (7, 8, 9)]
    for turn in range(12):
        # The first two part ways in the third turn, and each turn has options that are not taken.
        talks = [(*talk, 20 + turn, 30 + place * (turn == 2), 40) for place, talk in enumerate(talks)]
        sequences = [talk + option for talk in talks for option in ((), (5,), (5, 6), (7,))]
        kept.start_turn(talks)
        with torch.inference_mode():
            fresh = torch.stack([network(torch.tensor([one])).logits[0, -1] for one in sequences])
        torch.testing.assert_close(kept.next_logits(sequences), fresh, atol=1e-3, rtol=1e-3)
    assert sum(tokens for _, tokens in computed) <= 83 + 12 * 3 * 6


def test_new_conversations_take_the_room_of_those_that_have_ended():
    network, instruction = tiny_model(LLAMA), tuple(range(100, 140))
    kept = KeptCaches(network)
    for wave in range(3):
        talks = [(*instruction, 200 + place, 300 + wave, 40, 41) for place in range(wave, wave + 4)]
        kept.start_turn(talks)
        with torch.inference_mode():
            fresh = network(torch.tensor(talks)).logits[:, -1]
        torch.testing.assert_close(kept.next_logits(talks), fresh, atol=1e-3, rtol=1e-3)
        assert len(kept._caches) == len(talks)


def elicited(model, folder, **design):
    run = pystim.elicit(pystim.study("two-step", models=model, **design), folder)
    return stored(run).sort_values(["step", "attempt"]).to_dict("records")


@pytest.mark.slow
def test_a_chat_model_reads_each_turn_once_and_answers_as_without_the_cache(computed, monkeypatch):
    model = pystim.model(f"hf:{CHAT}", forced_choice=True)
    kept = elicited(model, "kept", trials=3, repetitions=3)
    longest = max(reply["input_tokens"] for reply in kept)
    # The first conversation goes alone, to find a wrong setting.
    assert sum(tokens for _, tokens in computed) < 3.2 * longest and computed[-1][0] == 2
    monkeypatch.setattr(grouping.Grouper, "_takes_kept_caches", False)
    for ours, theirs in zip(kept, elicited(model, "fresh", trials=3, repetitions=3), strict=True):
        assert json.loads(ours["probabilities"]) == pytest.approx(
            json.loads(theirs["probabilities"]), rel=1e-3
        )


def test_conversations_wait_their_turn_where_memory_is_short(computed, monkeypatch):
    tiny_model(LLAMA)
    model = pystim.model("hf:./tiny", max_tokens=3)
    together = elicited(model, "together", trials=3, repetitions=5, attempts=1)
    assert max(count for count, _ in computed) == 4
    computed.clear()
    monkeypatch.setattr(grouping.Grouper, "tokens_to_keep", 500)
    in_waves = elicited(model, "waves", trials=3, repetitions=5, attempts=1)
    assert [reply["text"] for reply in in_waves] == [reply["text"] for reply in together]
    assert max(count for count, _ in computed[3:]) < 4


def test_the_run_grows_with_the_turns_and_the_estimate_with_their_square(server):
    server.respond = lambda body: completion(re.search(r"(\w) or \w\?", body["messages"][-1]["content"])[1])
    model, sizes = pystim.model("openai:m", base_url=server.url), []
    for trials in (20, 200):
        study = pystim.study("two-step", models=model, trials=trials)
        estimate = pystim.elicit(study, dry_run=True).models.iloc[0]
        server.requests.clear()
        sizes.append(Path(pystim.elicit(study, str(trials)), "run.sqlite").stat().st_size)
        sent = [
            sum(len(message["content"]) / 3.5 + 7 for message in body["messages"]) for body in server.requests
        ]
        assert [estimate["input_tokens"], estimate["longest_input"]] == pytest.approx(
            [sum(sent), sent[-1]], rel=0.02
        )
    assert sizes[1] < 10 * sizes[0]


def test_a_conversation_that_will_outgrow_the_window_is_refused(server):
    hosted = pystim.model("openai:m", base_url=server.url, context_window=4000)
    with pytest.raises(pystim.PystimError, match="m takes 4,000"):
        pystim.elicit(pystim.study("two-step", models=hosted), "run")
    assert not server.requests and not Path("run").exists()
    with pytest.raises(pystim.PystimError, match="gpt2 takes 1,024"):
        pystim.elicit(pystim.study("two-step", models=f"hf:{BASE}", trials=20), dry_run=True)
    assert (
        len(pystim.elicit(pystim.study("two-step", models=f"hf:{BASE}", trials=8), dry_run=True).models) == 1
    )
