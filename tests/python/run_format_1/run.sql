BEGIN TRANSACTION;
CREATE TABLE batched (
    step TEXT PRIMARY KEY, attempt INTEGER NOT NULL, token TEXT NOT NULL, sent TEXT NOT NULL,
    options TEXT NOT NULL, reserved REAL NOT NULL
);
CREATE TABLE batches (
    token TEXT PRIMARY KEY, time TEXT NOT NULL, model TEXT NOT NULL, batch_id TEXT,
    state TEXT NOT NULL
);
CREATE TABLE failures (
    step TEXT NOT NULL, time TEXT NOT NULL, error TEXT NOT NULL, PRIMARY KEY (step, time)
);
CREATE TABLE replies (
    step TEXT NOT NULL, attempt INTEGER NOT NULL, time TEXT NOT NULL, text TEXT NOT NULL,
    finish TEXT NOT NULL, sent TEXT NOT NULL, received TEXT NOT NULL, model_version TEXT NOT NULL,
    fingerprint TEXT NOT NULL, request_id TEXT NOT NULL, input_tokens INTEGER,
    output_tokens INTEGER, probabilities TEXT, seconds REAL, cost REAL NOT NULL,
    PRIMARY KEY (step, attempt)
);
INSERT INTO "replies" VALUES('e3ad7d300601fee3279575422311322a',1,'2026-12-25T06:36:30.682+00:00','hm','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing b\nItem B: thing a\nSimilarity:"}], "max_tokens": 32, "temperature": 1.0, "top_p": 1.0, "seed": 459767730}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "hm"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,4.79923300008522346615e-03,0.0);
INSERT INTO "replies" VALUES('e3ad7d300601fee3279575422311322a',2,'2026-12-25T06:36:30.686+00:00','0.1','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing b\nItem B: thing a\nSimilarity:"}], "max_tokens": 32, "temperature": 1.0, "top_p": 1.0, "seed": 966719843}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "0.1"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,1.74192800022865412756e-03,0.0);
INSERT INTO "replies" VALUES('2f85f70796e2b950c330402dfa5af1e7',1,'2026-12-25T06:36:30.688+00:00','first reason','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing b\nItem B: thing a\nSimilarity:"}, {"role": "assistant", "content": "0.1"}, {"role": "user", "content": "In one sentence, what is the reason for that rating?"}], "max_tokens": 96, "temperature": 1.0, "top_p": 1.0, "seed": 356454547}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "first reason"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,1.58708500021020881831e-03,0.0);
INSERT INTO "replies" VALUES('ad57a9d2e4ae843f2709e4c56a67c0c4',1,'2026-12-25T06:36:30.691+00:00','0.2','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing c\nItem B: thing a\nSimilarity:"}], "max_tokens": 32, "temperature": 1.0, "top_p": 1.0, "seed": 1208639071}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "0.2"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,1.68617199960863217711e-03,0.0);
INSERT INTO "replies" VALUES('3a2eaddaa22f332a2f3911d9e7513f38',1,'2026-12-25T06:36:30.693+00:00','second','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing c\nItem B: thing a\nSimilarity:"}, {"role": "assistant", "content": "0.2"}, {"role": "user", "content": "In one sentence, what is the reason for that rating?"}], "max_tokens": 96, "temperature": 1.0, "top_p": 1.0, "seed": 1276255200}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "second"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,1.4597700001104385592e-03,0.0);
INSERT INTO "replies" VALUES('9add1691dc308200a19f04f35c560002',1,'2026-12-25T06:36:30.695+00:00','0.3','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing c\nItem B: thing b\nSimilarity:"}], "max_tokens": 32, "temperature": 1.0, "top_p": 1.0, "seed": 885609953}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "0.3"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,1.36887000007845927029e-03,0.0);
INSERT INTO "replies" VALUES('813d74d6382d790d0726ca12093bfb4d',1,'2026-12-25T06:36:30.696+00:00','third','stop','{"model": "scripted", "messages": [{"role": "user", "content": "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing c\nItem B: thing b\nSimilarity:"}, {"role": "assistant", "content": "0.3"}, {"role": "user", "content": "In one sentence, what is the reason for that rating?"}], "max_tokens": 96, "temperature": 1.0, "top_p": 1.0, "seed": 319664606}','{"id": "reply-1", "model": "scripted-2026-01", "system_fingerprint": "fp_1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "third"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}','scripted-2026-01','fp_1','reply-1',50,3,NULL,1.31581300001926138065e-03,0.0);
CREATE TABLE studies (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, pystim TEXT NOT NULL, paradigm TEXT NOT NULL,
    text TEXT NOT NULL, settings TEXT NOT NULL, plan TEXT NOT NULL
);
INSERT INTO "studies" VALUES(1,'2026-12-25T06:36:30.009+00:00','0.1.0','similarity','paradigm = "similarity"
repetitions = 1
attempts = 2
[design]
stimuli = ["thing a", "thing b", "thing c"]
explain = true
[[models]]
id = "openai:scripted"
base_url = "http://127.0.0.1:44187/v1"
concurrency = 1
','{"paradigm":"similarity","repetitions":1,"seed":1,"attempts":2,"budget":null,"design":{"stimuli":["thing a","thing b","thing c"],"explain":true},"models":[{"id":"openai:scripted","name":null,"mode":null,"system":null,"temperature":1.0,"top_p":1.0,"top_k":null,"min_p":null,"max_tokens":null,"forced_choice":false,"bos":true,"revision":null,"dtype":"float32","device":null,"base_url":"http://127.0.0.1:44187/v1","api_key_env":null,"server":null,"reasoning_effort":null,"logprobs":null,"length_field":null,"omit":[],"extra":{},"concurrency":1,"requests_per_minute":null,"tokens_per_minute":null,"timeout":600.0,"retries":8,"price_input":null,"price_output":null}]}','9cbf6780ae9e3083f05ea67fc19631d7cfbf850795fb2d331c1d52adcfa8b778');
CREATE TABLE trials (
    position INTEGER PRIMARY KEY, root TEXT NOT NULL UNIQUE, source TEXT NOT NULL,
    repetition INTEGER NOT NULL, fields TEXT NOT NULL, turns TEXT NOT NULL
);
INSERT INTO "trials" VALUES(1,'3682fb567a74d648cc9827694e4838b9','scripted',1,'{"domain": "", "a": "thing b", "b": "thing a", "scale_min": 0, "scale_max": 1, "a_text": "thing b", "b_text": "thing a"}','[["reply", "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing b\nItem B: thing a\nSimilarity:", 32, ["\n"], ["0.0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9", "1.0"]], ["explanation", "In one sentence, what is the reason for that rating?", 96, ["\n\n"], []]]');
INSERT INTO "trials" VALUES(2,'0603e2ed71274f2b253ae1bef38aef8d','scripted',1,'{"domain": "", "a": "thing c", "b": "thing a", "scale_min": 0, "scale_max": 1, "a_text": "thing c", "b_text": "thing a"}','[["reply", "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing c\nItem B: thing a\nSimilarity:", 32, ["\n"], ["0.0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9", "1.0"]], ["explanation", "In one sentence, what is the reason for that rating?", 96, ["\n\n"], []]]');
INSERT INTO "trials" VALUES(3,'f215f70fcd52137c2496551ea8ada561','scripted',1,'{"domain": "", "a": "thing c", "b": "thing b", "scale_min": 0, "scale_max": 1, "a_text": "thing c", "b_text": "thing b"}','[["reply", "Judge how alike two items are. Give one number from 0 (nothing alike) to 1 (the same), and no other text.\n\nItem A: thing c\nItem B: thing b\nSimilarity:", 32, ["\n"], ["0.0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9", "1.0"]], ["explanation", "In one sentence, what is the reason for that rating?", 96, ["\n\n"], []]]');
COMMIT;
PRAGMA user_version = 1;
