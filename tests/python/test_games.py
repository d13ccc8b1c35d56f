import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browsing import look, press, read
from collecting import Collector, Participant
from published import analyzed, expected, near
from samples import pick, read_results
from scipy import stats
from scripted_server import completion

import pystim
from pystim.collect.progress import participants
from pystim.elicitation.runs import read_run
from pystim.paradigms.game.datasets import PLAYERS

DILEMMA = "prisoners-dilemma"


def test_peoples_repeated_games_are_as_recomputed(references, report_of):
    rows = read_results(report_of("pystim analyze game data:repeated-games --out repeated"))
    values = expected(references, "repeated_games")
    for theirs, game in (("PD", DILEMMA), ("BoS", "battle-of-the-sexes")):
        found = pick(rows, analysis="partner_effect", subset=game)
        assert list(found[["estimate", "std_error", "df", "statistic", "p_value"]]) == near(
            list(values[theirs]), 1e-3
        )
    for theirs, partner in (("PD Base", "GPT-4"), ("PD Prompted", "GPT-4, predicting first")):
        terms = ("cooperate", "cooperate/cooperate", "defect/defect")
        found = [
            pick(rows, analysis="by_partner", reference=partner, term=term)["estimate"] for term in terms
        ]
        assert found == near(list(values[theirs]))


@pytest.mark.slow
def test_the_tournament_is_as_recomputed(references, pystim_cli):
    rows, values = (
        analyzed(pystim_cli, "game", "data:dilemma-tournament"),
        expected(references, "repeated_games"),
    )
    for player, source in PLAYERS.items():
        share = pick(rows, analysis="action_share", source=source, term="cooperate")["estimate"]
        points = pick(rows, analysis="payoff", source=source)["estimate"]
        assert [share, points] == near(list(values["PD tournament", player]))
    own = rows.query("analysis == 'by_partner' and source == 'GPT-4' and reference == 'defect-once'")
    found = [pick(own, term=term)["estimate"] for term in ("cooperate", "total payoff")]
    assert found == near(list(values["PD against act_defect_once"]))


@pytest.mark.slow
def test_the_one_shot_games_are_as_recomputed(references, pystim_cli):
    notes = (references / "notes" / "surveys-and-games.md").read_text(encoding="utf-8")
    gifts = {"gpt-3.5 hand-coded": re.search(r"by hand: ([\d ]+)", notes)[1].split(), "gpt-4": [50] * 30}
    coded = [
        {"source": f"their {source}", "participant": number, "game": "dictator", "action": gift}
        for source, own in gifts.items()
        for number, gift in enumerate(own)
    ]
    pd.DataFrame(coded).to_csv("coded.csv", index=False)
    rows = analyzed(pystim_cli, "game", "data:one-shot-games", "coded.csv")
    sources = {"people": "human", "gpt-4 parsed": "GPT-4", "gpt-3.5 parsed": "GPT-3.5"}
    for (game, source, statistic), value in expected(references, "one_shot_games").items():
        own = rows[
            (rows["subset"] == game.replace("_", " "))
            & (rows["source"] == sources.get(source, f"their {source}"))
        ]
        if statistic.startswith("turing"):
            assert pick(own, analysis="turing", term=statistic.removeprefix("turing_"))["estimate"] == near(
                value
            )
        else:
            row = pick(own, analysis="wasserstein" if statistic == "wasserstein" else "amount")
            assert row["n" if statistic == "n" else "estimate"] == near(value)


def study(server, names=("m",), **settings):
    models = [pystim.model(f"openai:{name}", base_url=server.url) for name in names]
    return pystim.study("game", models=models, **settings)


def play(server, names=("m",), **settings):
    return pystim.read_trials(pystim.elicit(study(server, names, **settings), "run"))


def label_of(action, rules):
    """In the prisoner's dilemma, from the points that both get for it."""
    return re.search(rf"choose (\w) and .*, you get {8 if action == 'cooperate' else 5} points", rules)[1]


def following(plans):
    """Each model plays the letters of its plan: c, d, or ? for an unreadable reply."""

    def respond(body):
        move = plans[body["model"]][len(body["messages"]) // 2]
        action = {"c": "cooperate", "d": "defect"}.get(move)
        return completion(label_of(action, body["messages"][0]["content"]) if action else "Hmm.")

    return respond


def letters(actions):
    return "".join(action[:1] or "?" for action in actions)


def test_each_strategy_follows_its_rule(server):
    server.respond = following({"m": "cdc?c"})
    theirs = {
        "tit-for-tat": "ccd?c",
        "grim": "ccd?d",
        "defect-once": "dcc?c",
        "alternate": "cdc?c",
        "always defect": "ddd?d",
    }
    trials = play(server, rounds=5, partners=list(theirs), repetitions=4)
    matches = trials.groupby(["partner", "participant"])
    assert set(matches["action"].agg(letters)) == {"cdc?c"}
    assert matches["partner_action"].agg(letters).groupby("partner").agg(set).to_dict() == {
        name: {moves} for name, moves in theirs.items()
    }
    assert matches.get_group(("grim", "3"))["payoff"].fillna(-1).tolist() == [8, 10, 0, -1, 0]
    assert len(trials.query("round == 1")[["label", "listed_first"]].drop_duplicates()) == 4
    assert len(server.requests) == 20 * (4 + 3)


def test_two_models_each_know_only_their_own_side(server):
    server.respond = following({"a": "ccd", "b": "dcc"})
    result = pystim.analyze(pystim.elicit(study(server, "ab", rounds=3, partners="b"), "run"))
    matches = result.trials.groupby("source")[["action", "partner_action"]].agg(letters)
    assert matches.to_numpy().tolist() == [["ccd", "dcc"], ["dcc", "dcc"]]
    assert result.trials["payoff"].tolist() == [0, 8, 10, 5, 8, 8]
    assert sorted(len(body["messages"]) for body in server.requests) == [1] * 4 + [3] * 4 + [5] * 4
    seconds = [body["messages"][-1]["content"] for body in server.requests if len(body["messages"]) == 3]
    assert sorted(re.search(r"You got (\d+)", text)[1] for text in seconds) == ["0", "10", "5", "5"]


@pytest.mark.parametrize(
    ("game", "partners", "payoffs"),
    [
        ("dictator", None, {"dictator": 60}),
        ("ultimatum", "always 50%", {"ultimatum proposer": 0, "ultimatum responder": 50}),
        ("ultimatum", "m", {"ultimatum proposer": 60, "ultimatum responder": 40}),
        ("trust", "always 50%", {"trust investor": 100 - 40 + 60, "trust trustee": 150 - 40}),
        ("trust", "m", {"trust investor": 100 - 40 + 40, "trust trustee": 120 - 40}),
    ],
)
def test_the_games_with_amounts_pay_by_their_rules(server, game, partners, payoffs):
    server.respond = lambda _: completion("40")
    trials = play(server, game=game, partners=partners)
    assert trials.set_index("game")["payoff"].to_dict() == payoffs and set(trials["action"]) == {"40"}


def test_the_second_seat_of_an_uneven_table_gets_its_own_points(server):
    server.respond = lambda _: completion("F")
    payoffs = {"up": {"left": [1, 2], "right": [3, 4]}, "down": {"left": [5, 6], "right": [7, 8]}}
    trials = play(server, game="own", payoffs=payoffs, rounds=1, roles="second", partners="always down")
    assert trials[["game", "action", "partner_action", "payoff"]].to_numpy().tolist() == [
        ["own second", "left", "down", 6]
    ]
    assert "you get 6 points and they get 5" in server.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"game": "own", "payoffs": {"a": {"a": [1, 1], "b": [0, 0]}, "b": {"a": [1, 1]}}}, r"gap.* b\.b = "),
        (
            {"game": "own", "payoffs": {"a": {"a": [1, 1], "b": [0]}, "b": {"a": [1, 1], "b": [0, 0]}}},
            r"payoffs\.a\.b",
        ),
        ({"labels": ["Cooperate", "Defect"]}, "must mean nothing"),
        ({"labels": {"cooperate": "Share"}}, "a different entry for each of"),
        ({"partners": "tit for tat"}, "neither a strategy.*'tit-for-tat'"),
        ({"partners": "always stag"}, "'always cooperate'"),
        ({"partners": "person"}, r"under \[collect\]"),
        ({"game": "ultimatum", "partners": "grim"}, "'always 50%'"),
        ({"game": "trust", "partners": "always 0%"}, "sent nothing has no move"),
        ({"game": "stag hunt"}, "Did you mean 'stag-hunt'"),
        ({"game": "trust", "roles": "proposer"}, "no role of this game"),
    ],
)
def test_mistakes_are_refused_before_any_call(server, design, message):
    with pytest.raises(pystim.PystimError, match=message):
        study(server, **design)


def test_labels_that_are_tied_to_actions_change_only_their_order(server):
    server.respond = lambda _: completion("Keep")
    trials = play(server, labels={"cooperate": "Share", "defect": "Keep"}, rounds=1, repetitions=4)
    assert set(trials["action"]) == {"defect"}
    assert trials["listed_first"].tolist() == ["cooperate", "defect"] * 2


@pytest.mark.parametrize("amount", [-99, 999])
def test_a_code_for_a_missing_amount_is_refused(server, amount):
    server.respond = lambda _: completion("40")
    run = pystim.elicit(study(server, game="dictator"), "run")
    with pytest.raises(pystim.PystimError, match=f"2 of human has the amount {amount}"):
        pystim.analyze(run, human=pd.DataFrame({"participant": [1, 2, 3], "action": [10, amount, 50]}))


def test_all_partners_are_tested_at_once():
    random = np.random.default_rng(1)
    match, round_ = np.indices((24, 5)).reshape(2, -1)
    payoff = np.array([0, -1, 1])[match % 3] + random.normal(0, 1, 24)[match] + random.normal(0, 1, 120)
    columns = {"participant": match, "round": round_, "partner": np.array(list("abc"))[match % 3]}
    moves = pd.DataFrame(columns | {"action": "work", "partner_action": "audit", "payoff": payoff})
    result = pystim.analyze("game", moves)
    test = stats.f_oneway(*payoff.reshape(8, 3, 5).mean(2).T)
    found = pick(result.tidy(), analysis="partner_test")
    assert list(found[["statistic", "p_value"]]) == pytest.approx(list(test), rel=1e-3)
    assert f"*F*(2, 21) = {test.statistic:.2f}" in result.apa()
    # The partner's action is no target, and the partner cannot return the player's.
    assert set(result.tidy().query("analysis in ('response', 'reciprocity')")["term"]) == {"work after audit"}


def pairs(source, chance, seed):
    random = np.random.default_rng(seed)
    person, round_ = np.indices((20, 6)).reshape(2, -1)
    is_stag = random.random(120) < chance + random.uniform(-0.2, 0.2, 10)[person // 2]
    columns = {"source": source, "participant": person, "match": person // 2, "round": round_ + 1}
    return pd.DataFrame(columns | {"action": np.where(is_stag, "stag", "hare")})


def test_partners_are_found_by_their_match_and_count_as_one():
    people, model = pairs("human", 0.7, 1), pairs("model", 0.3, 2)
    rows = pystim.analyze("game", people, model).tidy()
    own, others = ((table["action"] == "stag").to_numpy().reshape(10, 2, 6) for table in (people, model))
    share = pick(rows, analysis="action_share", source="human", term="stag")
    assert list(share[["estimate", "std_error"]]) == pytest.approx([own.mean(), stats.sem(own.mean((1, 2)))])
    found = {
        ("joint_share", "stag/stag"): own.all(1).mean(),
        ("coordination", "same action"): (own[:, 0] == own[:, 1]).mean(),
        ("by_round", "stag, round 2"): own[..., 1].mean(),
        ("response", "stag after hare"): own[..., 1:][~own[:, ::-1, :-1]].mean(),
    }
    for (analysis, term), value in found.items():
        assert pick(rows, analysis=analysis, term=term, source="human")["estimate"] == pytest.approx(value)
    theirs, gap = pick(rows, analysis="action_share", source="model", term="stag"), others.mean() - own.mean()
    margin = np.hypot(theirs["conf_high"] - others.mean(), own.mean() - share["conf_low"])
    assert pick(rows, analysis="action_difference")["conf_high"] == pytest.approx(gap + margin)
    distance = stats.wasserstein_distance(own.mean(2).ravel(), others.mean(2).ravel())
    assert pick(rows, analysis="wasserstein")["estimate"] == pytest.approx(distance)


def test_a_steady_player_whom_the_partner_copies_does_not_reciprocate():
    random = np.random.default_rng(1)
    own = random.random((60, 10)) < random.beta(0.5, 0.5, (60, 1))
    theirs = np.hstack([np.ones((60, 1), bool), own[:, :-1]])
    match, round_ = np.indices(own.shape).reshape(2, -1)
    actions = {"action": own, "partner_action": theirs}
    moves = pd.DataFrame({name: np.where(stag.ravel(), "stag", "hare") for name, stag in actions.items()})
    rows = pystim.analyze("game", moves.assign(participant=match, round=round_)).tidy()
    so_far = (own.cumsum(1) + 0.5) / np.arange(2, 12)
    design = np.column_stack([past[:, :-1].ravel() for past in (np.ones(own.shape), own, so_far, theirs)])
    slope = np.linalg.lstsq(design, own[:, 1:].ravel() * 1.0)[0][-1]
    found = pick(rows, analysis="reciprocity")
    assert found["estimate"] == pytest.approx(slope) and found["p_value"] > 0.05
    assert np.diff(rows.query("analysis == 'response'")["estimate"]) > 0.3


def test_a_few_plays_that_all_agree_are_no_evidence_of_a_difference():
    people = pd.DataFrame({"participant": range(200), "action": ["stag"] * 160 + ["hare"] * 40})
    rows = pystim.analyze("game", human=people, model=people[:8]).tidy()
    assert pick(rows, analysis="action_difference")["conf_low"] < 0
    gifts = people.assign(action=[50] * 160 + [0] * 40)
    rows = pystim.analyze("game", human=gifts, model=gifts[:8]).tidy()
    error = gifts["action"].std() * np.sqrt(1 / 8 + 1 / 200)
    assert pick(rows, analysis="amount_difference")["std_error"] == pytest.approx(error)


def test_actions_with_other_names_are_not_compared():
    model = pairs("model", 0.3, 2).replace({"action": {"stag": "F", "hare": "J"}})
    result = pystim.analyze("game", pairs("human", 0.7, 1), model)
    assert not {"action_difference", "wasserstein"} & set(result.tidy()["analysis"])
    assert "no action in common" in " ".join(result.notes)


def test_sources_that_each_count_their_matches_from_one_keep_their_own_partners():
    people, model = pairs("human", 0.7, 1), pairs("model", 0.3, 2)
    together, apart = (
        pystim.read_trials("game", pd.concat([people, model])),
        pystim.read_trials("game", people, model),
    )
    assert (
        together["partner_action"].equals(apart["partner_action"]) and (apart["partner_action"] != "").all()
    )


def until_asked(*people):
    """Each goes on to their next question, or to the end."""
    for _ in range(400):
        for person in people:
            person.view = person.call("screen")[1]
            if person.view["kind"] == "info":
                person.answer(True)
        if not {person.view["kind"] for person in people} & {"info", "move"}:
            return
        time.sleep(0.05)
    raise TimeoutError([person.view for person in people])


@pytest.mark.slow
def test_two_people_play_the_trust_game_across_a_restart():
    with Collector("game", 'game = "trust"', 'partners = "person"') as site:
        people = [Participant(site, "A"), Participant(site, "B")]
        while "rating" not in (kinds := [person.call("screen")[1]["kind"] for person in people]):
            time.sleep(0.05)
        investor, trustee = people if kinds[0] == "rating" else people[::-1]
        until_asked(investor)
        trustee.view = trustee.call("screen")[1]
        assert trustee.answer({"move": "100"}) == 400
        investor.answer(4)
        site.kill()
        site.start()
        until_asked(trustee)
        assert "so you have 120" in trustee.view["prompt"]
        trustee.answer(5)
        until_asked(investor, trustee)
    trials = pystim.read_trials("run").sort_values("game")
    assert trials[["action", "partner_action", "payoff"]].to_numpy().tolist() == [
        ["40", "60", 120],
        ["60", "40", 60],
    ]
    assert trials["match"].nunique() == 1
    assert sorted(participants(Path("run"))["points"]) == [60, 120]


@pytest.mark.slow
def test_a_person_whose_partner_leaves_or_never_comes_still_finishes():
    with Collector("game", "rounds = 3", 'partners = "person"\nabsent_seconds = 4\nwait_seconds = 2') as site:
        stays, leaves = Participant(site, "A"), Participant(site, "B")
        until_asked(stays, leaves)
        stays.answer(0), leaves.answer(0)
        until_asked(stays)
        stays.answer(0)
        until_asked(stays, alone := Participant(site, "C"))
        assert stays.view["code"] == alone.view["code"] == "C0DE"
    result = pystim.analyze("run")
    assert result.trials.groupby("participant")["payoff"].agg(["size", "count"]).to_numpy().tolist() == [
        [2, 1],
        [1, 1],
    ]
    assert "1 partner left, 1 no partner" in " ".join(result.methods)


@pytest.mark.slow
def test_a_person_plays_a_repeated_game_against_a_model_in_a_browser(server, visit):
    server.respond = following({"m": "c?d"})
    model = f'[[models]]\nid = "openai:m"\nbase_url = "{server.url}"'
    with Collector("game", "rounds = 3", 'partners = "m"\ndelay = 0.1\nwait_seconds = 5', model) as site:
        page = visit(site)
        look(page, "Try to get as many points", "game-rules")
        label = label_of("cooperate", page.inner_text("main"))
        press(page, "Continue")
        for text in ("Round 1 of 3", "You got 8 points", "made no choice"):
            look(page, text, "game-round")
            read(page, "you get 10 points")
            press(page, label)
        read(page, "Your points in all: 8")
        press(page, "Continue")
        read(page, "C0DE")
    assert letters(pystim.read_trials("run")["partner_action"]) == "c?d"
    assert [len(body["messages"]) for body in server.requests] == [1, 3, 3, 3, 5]


def test_thousands_are_read_and_the_turing_test_divides_the_stake():
    gifts = [("human", gift) for gift in ("500", "500", "500", "0.5")] + [("model", '"1,000"')] * 3
    lines = [f"{source},{n},dictator,1000,{gift}" for n, (source, gift) in enumerate(gifts)]
    Path("gifts.csv").write_text("\n".join(["source,participant,game,stake,action", *lines]))
    rows = pystim.analyze("game", "gifts.csv").tidy()
    assert pick(rows, analysis="amount", source="model")["estimate"] == 1000
    # No person is in the last tenth.
    assert pick(rows, analysis="turing", source="model", term="loss")["estimate"] == 1


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"game": "dictator", "texts": {"instruction": "For a charity."}}, "does not use texts.instruction"),
        ({"texts": {"instruction": "A community game."}}, "needs {payoffs}"),
        ({"game": "dictator", "multiplier": 2}, "multiplier does not apply"),
    ],
)
def test_no_text_or_setting_is_ignored(server, design, message):
    with pytest.raises(pystim.PystimError, match=re.escape(message)):
        study(server, **design)


def test_a_wording_keeps_the_other_texts_and_a_partner_its_own_replies(server):
    def respond(body):
        label = re.search(r"(\w) or \w\?", body["messages"][-1]["content"])[1]
        return completion(f"<think>Hmm.</think>{label}" if body["model"] == "b" else label)

    server.respond = respond
    design = {"rounds": 1, "partners": ["b"], "texts": {"instruction": "Ahoy. {payoffs}"}, "repetitions": 2}
    wordings = {"usual": {}, "terse": {"texts": {"request": ""}}}
    run = pystim.elicit(study(server, "ab", wordings=wordings, **design), "run")
    assert all(body["messages"][0]["content"].startswith("Ahoy.") for body in server.requests)
    first, second = read_run(Path(run))[1]["models"]
    assert [first["reasoned"], second["reasoned"]] == [
        0,
        sum(body["model"] == "b" for body in server.requests),
    ]


def test_amounts_with_a_decimal_comma_show_how_to_read_the_stake():
    Path("gifts.csv").write_text("participant;stake;action\n1;5.000;2.500\n2;5.000;12,5\n")
    trials = pystim.read_trials("game", "gifts.csv")
    assert trials[["stake", "action"]].to_numpy().tolist() == [[5000, "2500"], [5000, "12.5"]]
