"""Pictures, patches and sounds for models."""

import base64
import io
import json
import sqlite3
import wave
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from local_models import CHAT
from manual_files import shown
from PIL import Image, ImageCms, PngImagePlugin
from samples import peoples_questions, read_results
from scripted_server import completion, error

import pystim
from pystim import PystimError
from pystim.api import registry
from pystim.collect.screens import Visit
from pystim.elicitation.senses import QUESTION
from pystim.tasks.trials import Participant

SEEING = "HuggingFaceTB/SmolVLM-256M-Instruct"
REDS = {"cherry": 250, "plum": 170, "fig": 90, "sloe": 10}
NORMS = {"dimensions": {"red": "How red is {item}, from 1 to 7?"}}
DESIGNS = {
    "norms": NORMS,
    "similarity": {},
    "naming": {"terms": ["light", "dark"]},
    "triplets": {},
    "affordance": {"objects": list(REDS), "actions": ["lift", "kick"], "conditions": ["cat"]},
    "experiment": {
        "items": pd.DataFrame({"image": [f"{name}.png" for name in REDS]}),
        "template": "How red is this?",
        "response": "rating",
    },
}


@pytest.fixture(autouse=True)
def images():
    Path("images").mkdir()
    for name, red in REDS.items():
        about = PngImagePlugin.PngInfo()
        about.add_text("Title", name)
        Image.new("RGB", (40, 30), (red, 0, 0)).save(f"images/{name}.png", pnginfo=about)


def study(server, kind="norms", model=None, **design):
    hosted = pystim.model("openai:scripted", base_url=server.url, server="vllm", **(model or {}))
    return pystim.study(kind, models=hosted, **({"media": "images"} | DESIGNS[kind] | design))


def has_media(body):
    return any(isinstance(message["content"], list) for message in body["messages"])


def asked(server):
    return [body for body in server.requests if QUESTION not in json.dumps(body)]


def files_in(body):
    parts = [part for message in body["messages"] if has_media(body) for part in message["content"]]
    urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
    return [base64.b64decode(url.partition(",")[2]) for url in urls]


def pictures_in(body):
    return [Image.open(io.BytesIO(file)) for file in files_in(body)]


def reds_in(body):
    return [picture.getpixel((0, 0))[0] for picture in pictures_in(body)]


def query(sql, run="run"):
    with closing(sqlite3.connect(f"{run}/run.sqlite")) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("kind", DESIGNS)
def test_a_model_gets_the_content_and_never_the_name(kind, server):
    pystim.elicit(study(server, kind), "run")
    assert {red for body in asked(server) for red in reds_in(body)} == set(REDS.values())
    sent = json.dumps(server.requests).encode() + b"".join(
        f for body in asked(server) for f in files_in(body)
    )
    assert not [name for name in ("cherry", "plum", "sloe") if name.encode() in sent]
    assert query("SELECT count(*) FROM media") == [(4,)]
    assert not query("SELECT 1 FROM replies WHERE sent LIKE '%base64%'")

    Path("images/cherry.png").rename("images/zest.png")
    renamed = {
        "affordance": {"objects": ["zest", "plum", "fig", "sloe"]},
        "experiment": {"items": DESIGNS["experiment"]["items"].replace("cherry.png", "zest.png")},
    }.get(kind, {})
    assert pystim.elicit(study(server, kind, **renamed), "run", dry_run=True).models["calls"].item() == 0
    Image.new("RGB", (40, 30), "green").save("images/zest.png")
    calls = {"norms": 1, "naming": 1, "experiment": 1, "similarity": 3, "triplets": 3, "affordance": 3}
    assert (
        pystim.elicit(study(server, kind, **renamed), "run", dry_run=True).models["calls"].item()
        == calls[kind]
    )


@pytest.mark.parametrize("kind", DESIGNS)
def test_people_get_the_same_files_and_no_name_or_mark(kind, server):
    task = registry.find_paradigm(kind).task_for_models(study(server, kind))
    screens = Visit(task.for_person(Participant(1, 1, 0)), Path(task.media).absolute()).rehearse()
    assert {file for screen in screens for file in screen.files} == {f"{name}.png" for name in REDS}
    words = " ".join(text for screen in screens for text in (screen.prompt, *screen.options))
    assert "cherry" not in words and "[image" not in words


def test_answers_belong_to_the_pictures_that_were_shown(server):
    def reddish(body):
        numbers = [str(place) for place, red in enumerate(reds_in(body), 1) if red > 128]
        return completion(f"Pictures {' and '.join(numbers)}." if numbers else "25")

    server.respond = reddish
    trials = pystim.read_trials(pystim.elicit(study(server, "affordance"), "run"))
    assert trials.groupby("object")["afforded"].mean().to_dict() == {
        "cherry": 1,
        "plum": 1,
        "fig": 0,
        "sloe": 0,
    }
    assert set(trials["height_cm"]) == {25} and max(len(body["messages"]) for body in server.requests) == 1
    pystim.annotate("affordance", "run").to_csv("coded.csv", index=False)
    assert pystim.annotate("affordance", "coded.csv")["afforded"].astype(float).sum() == 4


def test_fields_place_several_pictures_from_subfolders(server):
    Path("images/more").mkdir()
    Path("images/fig.png").rename("images/more/fig.png")
    items = pd.DataFrame(
        {"image_right": ["more/fig.png", "plum.png"], "image_left": "cherry.png", "image_type": "fruit"}
    )
    design = {"items": items, "template": "Left: {image_left} Right: {image_right} Two of a {image_type}?"}
    pystim.elicit(study(server, "experiment", **design), "run")
    assert sorted(map(reds_in, asked(server))) == [[250, 90], [250, 170]]
    texts = [part.get("text") for part in asked(server)[0]["messages"][0]["content"]]
    assert texts == ["Left: ", None, " Right: ", None, " Two of a fruit?"]
    with pytest.raises(PystimError, match="give away a file's name"):
        study(server, "experiment", **design, response="choice", options=["{image_left}", "{image_right}"])


def test_no_file_is_named_or_left_out_in_silence(server, caplog):
    items = pd.DataFrame({"image": ["fig.png"], "other": "plum.png"})
    with pytest.raises(PystimError, match=r"give away the name of the file plum\.png"):
        pystim.elicit(study(server, "experiment", items=items, template="{image} or {other}?"), "run")
    Image.new("RGB", (9, 9)).save("images/scan.tif")
    study(server)
    assert "'scan.tif' is left out" in caplog.text and not server.requests


def test_one_study_compares_reading_a_color_with_seeing_it(server):
    server.respond = lambda body: completion("dark" if has_media(body) else "light")
    design = {
        "media": None,
        "stimuli": ["#1e90ff", "#c80000"],
        "wordings": {"read": {}, "seen": {"patches": True}},
    }
    trials = pystim.annotate(pystim.elicit(study(server, "naming", **design), "run"))
    assert trials.groupby("wording")["label"].first().to_dict() == {"read": "light", "seen": "dark"}
    seen = [body for body in asked(server) if has_media(body)]
    assert {picture.getpixel((9, 9)) for (picture,) in map(pictures_in, seen)} == {
        (30, 144, 255),
        (200, 0, 0),
    }
    assert "#" not in json.dumps(seen)


def test_a_picture_is_sent_as_a_browser_shows_it_and_the_report_says_how(server):
    for path in Path("images").iterdir():
        path.unlink()
    phone, exif = Image.new("RGB", (400, 200), "black"), Image.Exif()
    phone.paste("white", (0, 0, 200, 200))
    exif[0x0112], exif[0x010E] = 6, "a secret place"  # to be turned clockwise
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    phone.save("images/phone.JPG", exif=exif, icc_profile=profile)
    Image.new("RGBA", (20, 20), (0, 0, 0, 0)).save("images/clear.png")
    Image.fromarray(np.full((30, 30), 257 * 100, "uint16")).save("images/deep.png")
    server.respond = lambda body: completion(str(1 + body["seed"] % 7))
    pystim.run(study(server, image_size=100), out="run")
    sent = {picture.size: picture for body in asked(server) for picture in pictures_in(body)}
    assert sent[50, 100].getpixel((25, 10)) == (255,) * 3 and sent[50, 100].getpixel((25, 90)) == (0,) * 3
    assert sent[20, 20].getpixel((0, 0)) == (255,) * 3 and sent[30, 30].getpixel((0, 0)) == (100,) * 3
    assert not any(b"secret" in file for body in asked(server) for file in files_in(body))
    listed = pd.read_csv("run/media.csv").set_index("label").loc["phone"]
    assert listed[["original_height", "height", "changes"]].tolist() == [
        400,
        100,
        "turned upright, made smaller",
    ]
    assert "1 was turned upright" in Path("run/methods.md").read_text()
    page = Path("run/report.html").read_text()
    assert page.count("<figcaption>") == 3 and 'How red is <img class="thumbnail"' in page


def test_the_dry_run_counts_a_pictures_pixels(server):
    def tokens(**design):
        return (
            pystim.elicit(study(server, items=["big"], **design), dry_run=True).models["input_tokens"].item()
        )

    Image.new("RGB", (3000, 1500)).save("images/big.png")
    assert tokens(image_size=1500) - tokens(image_size=100) == 1500 * 750 // 750 - 258
    assert not server.requests


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "no image or sound named 'fig'"),
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "fig.png is damaged"),
        (lambda path: path.write_text("<html>"), "fig.png is damaged"),
        (lambda path: Image.new("1", (9000, 8000)).save(path), "more than 64 million pixels"),
        (lambda path: path.write_bytes(bytes(51_000_000)), "has 51 MB"),
        (lambda path: path.write_bytes(Path("images/plum.png").read_bytes()), "have the same content"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_asked(spoil, message, server):
    spoil(Path("images/fig.png"))
    with pytest.raises(PystimError, match=message):
        pystim.elicit(study(server, items=list(REDS)), "run")
    assert not server.requests and not Path("run").exists()


def test_a_name_cannot_lead_out_of_the_folder(server):
    Image.new("RGB", (9, 9)).save("private.png")
    with pytest.raises(PystimError, match="no image or sound named"):
        study(server, items=pd.DataFrame({"image": ["../private.png"]}))


@pytest.mark.parametrize("how", ["drops", "rejects"])
def test_no_trial_is_paid_for_if_any_hosted_model_is_blind(how, server):
    def respond(body):
        if body["model"] == "blind" and has_media(body) and how == "rejects":
            return error(400, "Images are not supported.", param="messages")
        content = body["messages"][0]["content"]
        read = content[1]["text"] if body["model"] == "blind" and has_media(body) else str(content)
        return completion("4") | {"usage": {"prompt_tokens": len(read), "completion_tokens": 1}}

    server.respond = respond
    models = [pystim.model(f"openai:{name}", base_url=server.url) for name in ("seeing", "blind")]
    with pytest.raises(PystimError, match="blind cannot take pictures"):
        pystim.elicit(pystim.study("norms", models=models, media="images", **NORMS), "run")
    assert not asked(server)
    server.respond = lambda _: completion("4")
    pystim.elicit(pystim.study("norms", models=models, media="images", **NORMS), "run")
    assert len(asked(server)) == 8


def test_a_local_model_that_cannot_see_stops_the_hosted_one_too(server):
    models = [pystim.model("openai:m", base_url=server.url), pystim.model(f"hf:{CHAT}")]
    with pytest.raises(PystimError, match="SmolLM2-135M-Instruct cannot see"):
        pystim.elicit(pystim.study("norms", models=models, media="images", **NORMS), "run")
    assert not server.requests


def test_sounds_go_to_a_server_and_shards_keep_their_media(server):
    for number, name in enumerate(["hum", "buzz"], start=1):
        with wave.open(f"images/{name}.wav", "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(1600 * number))
    design = study(server, items=["hum", "buzz"])
    pystim.merge([pystim.elicit(design, f"part{n}", shard=f"{n}/2") for n in (1, 2)], "run")
    heard = [body["messages"][0]["content"][1]["input_audio"] for body in asked(server)]
    assert {base64.b64decode(sound["data"]) for sound in heard} == {
        p.read_bytes() for p in Path().glob("*/*.wav")
    }
    assert query("SELECT type FROM media") == [("audio/wav",)] * 2
    with pytest.raises(PystimError, match="cannot hear"):
        pystim.elicit(
            pystim.study("norms", models=f"hf:{SEEING}", media="images", items=["hum"], **NORMS), "x"
        )


@pytest.mark.slow
def test_a_local_model_answers_as_transformers_does():
    """Small tiles keep it quick."""
    small = {"do_image_splitting": False, "max_image_size": {"longest_edge": 128}}
    processor = transformers.AutoProcessor.from_pretrained(SEEING, image_seq_len=4)
    network = transformers.AutoModelForImageTextToText.from_pretrained(SEEING, dtype="float32").eval()
    network.save_pretrained("seeing")
    processor.save_pretrained("seeing")
    models = [
        pystim.model("hf:./seeing", name="forced", forced_choice=True, image_processor=small),
        pystim.model("hf:./seeing", name="free", temperature=0, max_tokens=4, image_processor=small),
    ]
    items = pd.DataFrame({"image_a": "cherry.png", "image_b": ["sloe.png", "plum.png"]})
    design = {"template": "{image_a} or {image_b}?", "response": "choice", "options": ["Red", "Turquoise"]}
    trials = pystim.annotate(
        pystim.elicit(pystim.study("experiment", models=models, items=items, media="images", **design), "run")
    ).set_index(["source", "image_b"])

    text = "<|im_start|>User:<image> or <image>?<end_of_utterance>\nAssistant:"
    for name in items["image_b"]:
        pictures = [[Image.open("images/cherry.png"), Image.open(f"images/{name}")]]
        inputs = processor(text=text, images=pictures, return_tensors="pt", images_kwargs=small)
        written = network.generate(**inputs, max_new_tokens=4)[0, inputs.input_ids.shape[1] :]
        assert trials.loc[("free", name), "reply"] == processor.decode(written, skip_special_tokens=True)
        for option, ours in json.loads(trials.loc[("forced", name), "probabilities"]).items():
            whole = processor(
                text=f"{text} {option}", images=pictures, return_tensors="pt", images_kwargs=small
            )
            with torch.inference_mode():
                logprobs = network(**whole).logits[0].log_softmax(-1)
            places = range(inputs.input_ids.shape[1], whole.input_ids.shape[1])
            theirs = sum(logprobs[place - 1, whole.input_ids[0, place]] for place in places)
            assert np.log(ours) == pytest.approx(float(theirs), abs=1e-3)


def test_the_manuals_shape_study_offers_both_orders(server):
    Path("items.csv").write_text(shown("images", "csv"))
    Path("images/cherry.png").rename("images/cat3-oven2.png")
    Path("images/plum.png").rename("images/bird3-knife3.png")
    page = (Path(pystim.__file__).parents[1] / "docs/images.md").read_text(encoding="utf-8")
    design = page.split("```toml\n")[3].partition("[[models]]")[0]
    Path("study.toml").write_text(f'{design}[[models]]\nid = "openai:m"\nbase_url = "{server.url}"')
    server.respond = lambda body: completion("cat" if reds_in(body) == [250] else "knife")
    trials = pystim.read_trials(pystim.elicit("study.toml", "run"))
    assert trials.groupby("item")["response"].agg(set).tolist() == [{"texture"}, {"shape"}]
    assert all(order in json.dumps(server.requests) for order in ("A. cat", "B. cat"))


def test_the_shape_bias_of_people_and_resnet(references, report_of):
    expected = pd.read_csv(references / "expected/language-and-vision.csv").to_numpy()
    expected = {
        (row[2], row[3]): row[-1] for row in expected if tuple(row[:2]) == ("shape_bias", "conflict trials")
    }
    folder = report_of("pystim analyze experiment data:shape-bias --target shape")
    shares = read_results(folder).query("analysis == 'share'").set_index(["source", "term"])
    trials = pd.read_csv(folder / "trials.csv")

    def means_over(column):
        table = trials[["source", "response"]].assign(item=trials[column].fillna("one"))
        rows = pystim.analyze("experiment", table[table["source"] == source], target="shape").tidy()
        return rows.query("analysis == 'mean'")["estimate"].item()

    for source, theirs in (("ResNet-50", "resnet50"), ("human", "people")):
        assert shares.loc[(source, "shape"), "estimate"] == pytest.approx(
            expected[theirs, "pooled"], abs=1e-6
        )
        assert shares.loc[source, "n"].tolist() == [
            expected[theirs, "n_shape"],
            expected[theirs, "n_texture"],
        ]
        assert means_over("shape") == pytest.approx(expected[theirs, "mean_of_categories"], abs=1e-6)
    assert means_over("participant") == pytest.approx(expected["people", "mean_of_people"], abs=1e-6)


def test_a_picture_that_a_row_has_twice_is_sent_twice(server):
    items = pd.DataFrame({"image1": "fig.png", "image2": ["fig.png", "plum.png"]})
    pystim.elicit(study(server, "experiment", items=items, template="Are these the same?"), "run")
    assert [len(reds_in(body)) for body in asked(server)] == [2, 2]


def test_people_get_pictures_in_the_order_of_the_template(server):
    items = pd.DataFrame({"image_right": ["plum.png"], "image_left": "cherry.png"})
    made = study(server, "experiment", items=items, template="Left: {image_left} Right: {image_right}")
    (ask,) = peoples_questions(made, 0)
    assert [part.path.name for part in ask.content[1:]] == ["cherry.png", "plum.png"]
