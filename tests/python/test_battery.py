"""The battery, and the overview that is its report."""

import random
import re
import shlex
from dataclasses import replace
from pathlib import Path

import docx
import pandas as pd
import pytest
from local_models import BASE
from samples import pick, read_results
from scipy import stats
from scripted_server import completion, error

import pystim
from pystim import PystimError
from pystim.api.battery import summary
from pystim.api.battery.tasks import all_tasks
from pystim.api.inputs import datasets
from pystim.inputs import public
from pystim.paradigms.continuation.coreference import noise_ceiling

GAMES = ["--task", "dictator", "--task", "ultimatum"]
ANIMALS = ["dog", "cat", "mouse", "rat", "lion", "tiger", "bear", "horse", "cow", "pig", "sheep", "goat"]


def hosted(server, name="scripted", **settings):
    return pystim.model(f"openai:{name}", base_url=server.url, retries=0, **settings)


def models_file(server, *lines):
    Path("models.toml").write_text(
        "\n".join(
            ["[[models]]", 'id = "openai:scripted"', f'base_url = "{server.url}"', "retries = 0", *lines]
        )
    )
    return "models.toml"


def prompt_of(body):
    return body["messages"][-1]["content"]


def at_random(body):
    """A valid answer to any of the tasks."""
    prompt, luck = prompt_of(body), random.Random(body["seed"])
    if named := re.search(r"(?:Answer with|fills the gap:) (.+?) or (.+?)(?: alone|\?)", prompt):
        return completion(luck.choice(named.groups()))
    choices = {
        "one letter": "ABCD",
        "call the color": ["red", "green", "blue"],
        "Finish this sentence": ["he was kind.", "she was kind."],
        "animals": [", ".join(luck.sample(ANIMALS, 10))],
    }
    return completion(luck.choice(next((own for cue, own in choices.items() if cue in prompt), "12345")))


def peoples_gifts(references):
    rows = pd.read_csv(next((references / "data/yutxie").rglob("dictator.csv")))
    return rows.query("Round == 1 and Total == 100 and Role == 'first' and 0 <= move <= 100")["move"]


@pytest.mark.slow
def test_a_battery_skips_survives_a_failure_and_resumes(references, server, pystim_cli):
    gifts = []

    def respond(body):
        if "smallest offer" in prompt_of(body):
            return error(400, "Not today.")
        gifts.append(body["seed"] % 41)
        return completion(str(gifts[-1]))

    server.respond = respond
    command = ["battery", models_file(server), *GAMES, "--task", "grammar", "--out", "my battery"]
    assert "run the command again" in pystim_cli(*command, status=2).stderr
    rows = pd.read_csv("my battery/trials.csv").set_index("task")
    assert rows["status"].to_dict() == {"grammar": "skipped", "dictator": "done", "ultimatum": "failed"}
    assert "score a text" in rows["reason"]["grammar"] and "Not today" in rows["reason"]["ultimatum"]

    results = read_results("my battery")
    model = pick(results, analysis="headline")
    interval = stats.ttest_1samp(gifts, 0).confidence_interval()
    assert [model["estimate"], model["conf_low"], model["conf_high"]] == pytest.approx(
        [sum(gifts) / 100, *interval]
    )
    assert pick(results, analysis="benchmark")["estimate"] == pytest.approx(peoples_gifts(references).mean())
    assert pick(results, analysis="chance")["estimate"] == 50

    page = Path("my battery/report.html").read_text()
    assert page.index("<img") < page.index("<i>Dictator.</i>") < page.index("<table")
    assert re.findall(r'href="([^"]+)">Full report', page) == ["reports/dictator/report.html"]
    assert Path("my battery/reports/dictator/report.html").exists()
    assert "Not today" in docx.Document("my battery/tables/left_out.docx").tables[0].cell(2, 3).text

    server.respond, server.requests = (lambda body: completion(str(body["seed"] % 30))), []
    pystim_cli(*command)
    assert len(server.requests) == 100 and all("smallest offer" in prompt_of(one) for one in server.requests)
    assert list(pd.read_csv("my battery/trials.csv")["status"]) == ["skipped", "done", "done"]
    fewer = pystim_cli("battery", "models.toml", "--task", "dictator", "--out", "my battery")
    assert "also had 'grammar', 'ultimatum'" in fewer.stderr


@pytest.mark.slow
def test_one_budget_holds_over_all_tasks_and_calls(references, server):
    server.respond = lambda body: completion(str(body["seed"] % 30))
    # The server bills 50 tokens in and 3 out, so a request costs 0.05 and a task 5.
    model = hosted(server, price_input=1000, price_output=0)
    tasks = ["dictator", "ultimatum"]
    for _ in range(2):
        rows = pystim.battery(model, out="out", task=tasks, budget=8).trials
        assert list(rows["status"]) == ["done", "failed"] and "budget of 8" in rows["reason"][1]
        assert 150 <= len(server.requests) <= 160
    left = pystim.battery(model, out="out", task=tasks, dry_run=True).models
    assert list(left["calls"]) == [0, 200 - len(server.requests)]


def test_a_server_that_is_down_is_given_up(references, server):
    server.respond = lambda body: error(401, "Wrong key.")
    tasks = ["grammar", "animal-fluency", "personality", "irony", "dictator"]
    with pytest.raises(PystimError, match=r"No task was finished.*Wrong key"):
        pystim.battery(hosted(server), out="out", task=tasks)
    assert len(server.requests) == 3


def test_no_model_is_asked_for_a_task_whose_people_cannot_be_fetched(server, monkeypatch):
    monkeypatch.delenv("PYSTIM_DATA_DIR", raising=False)
    monkeypatch.setattr(public.Dataset, "local_path", lambda *_: None)
    with pytest.raises(PystimError, match="data:one-shot-games is not on this machine"):
        pystim.battery(hosted(server), out="out", task="dictator")
    assert not server.requests


def test_a_dry_run_gives_calls_cost_and_downloads(server, pystim_cli, monkeypatch):
    monkeypatch.setattr(public.Dataset, "local_path", lambda *_: None)
    file = models_file(server, "price_input = 0", "price_output = 1000", "max_tokens = 5")
    printed = pystim_cli("battery", file, *GAMES, "--size", "full", "--budget", 4, "--dry-run").output
    assert "up to 10, and 4 of the budget is left" in printed
    assert "2,000 calls" in printed and "at most 10,000 output tokens; cost up to about 10." in printed
    assert "To download: data:one-shot-games (4 files)" in printed
    assert not server.requests and [path.name for path in Path().iterdir()] == [file]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "at least one model"),
        (["gpt2"], {}, "hf:NAME"),
        (["hf:a/gpt2", "hf:b/gpt2"], {}, "two models are called"),
        (["hf:gpt2"], {"task": "irnoy"}, "Did you mean 'irony'"),
        (["hf:gpt2"], {"size": "small"}, "quick"),
        (["hf:./absent"], {"task": "dictator"}, "no config.json"),
        (["openai:m"], {"task": "dictator", "budget": 1}, "A budget needs prices"),
        (["absent.toml"], {}, "absent.toml"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(models, options, message):
    with pytest.raises(PystimError, match=message):
        pystim.battery(*models, out="out", **options)
    assert not Path("out").exists()


def test_a_models_own_settings_come_before_a_tasks():
    naming, game = all_tasks()["color-naming"], all_tasks()["dictator"]

    def used(task, *arguments, **settings):
        return task.model_for(pystim.model(*arguments, **settings))

    assert used(naming, "openai:m").temperature == 0
    assert used(naming, "openai:m", temperature=0.5).temperature == 0.5
    assert "temperature" not in used(naming, "openai:m", omit="temperature").model_fields_set
    assert "temperature" not in used(naming, "openai:m", reasoning_effort="low").model_fields_set
    assert used(game, "hf:m").forced_choice and not used(game, "openai:m").forced_choice


def smaller(study):
    settings = study.settings
    design = settings.design | {key: 12 for key in ("per_phenomenon", "max_items") if key in settings.design}
    fewer = {"repetitions": min(settings.repetitions, 8), "design": design}
    return replace(study, settings=settings.model_copy(update=fewer))


@pytest.mark.slow
@pytest.mark.parametrize("name", all_tasks())
def test_a_task_is_an_ordinary_study_that_gives_its_headline(name, references, server, pystim_cli):
    task, server.respond = all_tasks()[name], at_random
    command = shlex.split(pystim_cli("init", name).stdout.partition("Next: ")[2])
    assert command[:4] == ["pystim", "run", "study.toml", task.people]
    model = pystim.model(f"hf:{BASE}") if name in ("grammar", "reading-times") else hosted(server)
    task.study_for(model, "full")
    copied = pystim.load_study("study.toml").settings
    study = task.study_for(model, "quick")
    assert (copied.design, copied.repetitions) == (study.settings.design, study.settings.repetitions)

    if name == "reading-times":
        # Scoring the texts takes a minute, and has a test of its own. Published surprisals stand in.
        source = "s_GPT2"
        result = pystim.analyze("reading", task.people, **task.options | {"surprisal": ["cloze_s", source]})
    else:
        source = model.source
        result = pystim.analyze(pystim.elicit(smaller(study), "run"), task.people, **task.options)
    rows = summary.with_benchmark(result.files["headline.csv"], task)
    row = rows[rows["source"] == source].squeeze()
    assert row["conf_low"] < row["estimate"] < row["conf_high"] and pd.notna(row["benchmark"])
    assert pd.notna(row["chance"]) or name == "animal-fluency"


def test_the_bundled_run_has_every_task_and_no_score():
    result = summary.example()
    assert list(result.trials["task"].unique()) == list(all_tasks())
    assert set(result.rows["analysis"]) == {"headline", "benchmark", "chance"}
    assert len([section for section in result.sections if section.is_summary]) == len(all_tasks())


def test_a_part_of_a_data_set_is_named_after_slashes(references):
    trials = pystim.read_trials("game", "data:one-shot-games/human/dictator")
    assert set(trials["source"]) == {"human"} and len(trials) == len(peoples_gifts(references))
    both = pystim.read_trials("experiment", "data:irony/human/gpt2")
    assert set(both["source"]) == {"human", "gpt2"}
    with pytest.raises(PystimError, match="Did you mean 'human'"):
        pystim.read_trials("experiment", "data:irony/humans")
    with pytest.raises(PystimError, match="No row is in all the parts"):
        pystim.read_trials("game", "data:one-shot-games/GPT-4/dictator")


def test_public_items_have_the_authors_right_answers(references, server):
    """A reply that is right by the authors' own files must score 1."""
    theirs = pd.read_csv(next((references / "data/jennhu").rglob("Irony_gpt2_seed3*")))
    right = [
        re.search(rf"^{row.randomized_true_answer}\) (.+)", row.prompt, re.MULTILINE)[1].strip()
        for row in theirs.itertuples()
    ]
    server.respond = lambda body: completion(
        next(line[0] for line in prompt_of(body).splitlines() if line[3:] in right)
    )
    trials = pystim.read_trials(pystim.elicit(all_tasks()["irony"].study_for(hosted(server), "quick"), "run"))
    assert len(trials) == 100 and set(trials["response"]) == {"ironic"}

    people = pd.read_csv(next((references / "data/seantrott").rglob("human_fb_cleaned.csv")))
    items = public.load_public("data:false-belief-items", datasets()).frame
    both = people.assign(story=people["passage"].str.removesuffix(" [MASK].")).merge(items, on="story")
    ours = both["start_y"].where(both["correct"] == "start", both["end_y"])
    assert (
        len(both) == 613
        and (ours == both["correct_answer"]).all()
        and (both["item_x"] == both["item_y"]).all()
    )


def test_a_larger_sample_of_items_holds_the_smaller(server):
    def asked(most):
        words = [f"word{letter}" for letter in "abcdefghijkl"]
        study = pystim.study(
            "norms", items=words, max_items=most, dimensions={"d": "Rate {item}."}, models=hosted(server)
        )
        return set(pystim.read_trials(pystim.elicit(study, "run"))["item"])

    few, more = asked(3), asked(7)
    assert len(few) == 3 and few < more and len(more) == len(server.requests) == 7


def test_the_ceiling_of_verb_norms_is_their_correlation_with_the_truth():
    truth = stats.beta.rvs(4, 4, size=(2000, 50), random_state=1)
    norms = stats.binom.rvs(10, truth, random_state=2) / 10
    ceilings = []
    for biases in norms[:200]:
        table = pd.DataFrame({"standard": biases, "people": 10})
        ceilings.append(noise_ceiling(table))
    expected = stats.pearsonr(truth.ravel(), norms.ravel()).statistic
    assert pd.Series(ceilings).median() == pytest.approx(expected, abs=0.02)


@pytest.mark.slow
def test_an_overview_opens_reports_of_the_release_and_flags_heavy_losses():
    rows = pd.DataFrame({"source": ["human"] * 6 + ["a *model*"] * 6, "participant": range(12)})
    rows = rows.assign(game="dictator", action=[10, 20, 30, 40, 50, 60, 5, 15, 25, None, None, None])
    pystim.analyze("game", rows, out="one/report")
    pystim.analyze("game", rows, out="two/report")
    old = pd.read_csv("two/report/headline.csv").drop(columns=["chance", "benchmark_low", "benchmark_high"])
    old.to_csv("two/report/headline.csv", index=False)

    result = pystim.analyze("overview", "one/report", "two/report", out="both")
    benchmarks = result.tidy().query("analysis == 'benchmark'")
    assert list(benchmarks["estimate"]) == [35, 35] and list(benchmarks["conf_low"].isna()) == [False, True]
    assert len([note for note in result.notes if "50% of the trials of a *model*" in note]) == 2
    assert "50% of the trials" in result.apa() and "Set aside" in Path("both/tables/overview.md").read_text()
    page = Path("both/report.html").read_text()
    assert "15.0 in a *model*" in page
    links = re.findall(r'href="([^"]+)">Full report', page)
    assert links == ["../one/report/report.html", "../two/report/report.html"]
