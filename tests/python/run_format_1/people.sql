BEGIN TRANSACTION;
CREATE TABLE answers (
    participant INTEGER NOT NULL, step INTEGER NOT NULL, part INTEGER NOT NULL, value TEXT NOT NULL,
    ms REAL NOT NULL, time REAL NOT NULL, is_right INTEGER, PRIMARY KEY (participant, step, part)
);
INSERT INTO "answers" VALUES(1,0,-1,'true',500.0,1.79821227711973428723e+09,NULL);
INSERT INTO "answers" VALUES(2,0,-1,'true',500.0,1.79821227712147760392e+09,NULL);
INSERT INTO "answers" VALUES(1,0,1,'"cat"',100.0,1.79821227712312746048e+09,NULL);
INSERT INTO "answers" VALUES(1,0,2,'"owl"',300.0,1.79821227712473273281e+09,NULL);
INSERT INTO "answers" VALUES(1,0,0,'true',500.0,1.79821227912974715228e+09,NULL);
INSERT INTO "answers" VALUES(1,1,-1,'true',500.0,1.79821227913225722312e+09,NULL);
INSERT INTO "answers" VALUES(2,0,0,'true',500.0,1.79821227913849973675e+09,NULL);
INSERT INTO "answers" VALUES(2,1,-1,'true',500.0,1.79821227914036417009e+09,NULL);
CREATE TABLE model_replies (
    round INTEGER NOT NULL, position INTEGER NOT NULL, time REAL NOT NULL, sent TEXT NOT NULL,
    text TEXT NOT NULL, finish TEXT NOT NULL, model_version TEXT NOT NULL
);
CREATE TABLE participants (
    id INTEGER PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, code TEXT UNIQUE, slot INTEGER NOT NULL,
    steps INTEGER NOT NULL, step INTEGER NOT NULL, state TEXT NOT NULL, started REAL NOT NULL,
    seen REAL NOT NULL
);
INSERT INTO "participants" VALUES(1,'29a8b36f953fb622bff2e58e652c981fb48d2984442c8f6710a268f94405c087',NULL,0,2,1,'started',1.79821227711414074893e+09,1.79821227912985444072e+09);
INSERT INTO "participants" VALUES(2,'ef4e9056e1ff9f65f69c169c77777021cdbad780d86dba6dd44e076dde9c16f7',NULL,1,2,1,'started',1.79821227711769962313e+09,1.79821227913855624202e+09);
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, fields TEXT NOT NULL, first INTEGER, second INTEGER, waited REAL NOT NULL,
    started REAL NOT NULL, deadline REAL NOT NULL, is_interrupted INTEGER NOT NULL, ending TEXT
);
INSERT INTO "rounds" VALUES(1,'{"category": "animals", "model": "", "strategy": "", "goes_first": true, "delay": 4, "slow_seconds": 20, "wait_seconds": 180, "absent_seconds": 30}',1,2,7.718753814697265625e-02,1.79821227921398925776e+09,1.79821228121398925779e+09,0,'complete');
CREATE TABLE screens (
    participant INTEGER NOT NULL, step INTEGER NOT NULL, screen TEXT NOT NULL, PRIMARY KEY (participant,
    step)
);
INSERT INTO "screens" VALUES(1,0,'{"kind": "timed_list", "prompt": "Name as many animals as you can. Press Enter after each one.", "stimuli": [], "options": [], "anchors": [], "boxes": 1, "seconds": 2.0, "history": [], "key": null, "about": [], "fields": {"category": "animals"}}');
INSERT INTO "screens" VALUES(1,1,'{"kind": "pair", "prompt": "You and a partner take turns. Together, name as many different animals as you can.", "stimuli": [], "options": [], "anchors": [], "boxes": 1, "seconds": 2.0, "history": [], "key": null, "about": [], "fields": {"category": "animals", "model": "", "strategy": "", "goes_first": true, "delay": 4, "slow_seconds": 20, "wait_seconds": 180, "absent_seconds": 30}}');
INSERT INTO "screens" VALUES(2,0,'{"kind": "timed_list", "prompt": "Name as many animals as you can. Press Enter after each one.", "stimuli": [], "options": [], "anchors": [], "boxes": 1, "seconds": 2.0, "history": [], "key": null, "about": [], "fields": {"category": "animals"}}');
INSERT INTO "screens" VALUES(2,1,'{"kind": "pair", "prompt": "You and a partner take turns. Together, name as many different animals as you can.", "stimuli": [], "options": [], "anchors": [], "boxes": 1, "seconds": 2.0, "history": [], "key": null, "about": [], "fields": {"category": "animals", "model": "", "strategy": "", "goes_first": false, "delay": 4, "slow_seconds": 20, "wait_seconds": 180, "absent_seconds": 30}}');
CREATE TABLE seats (
    participant INTEGER NOT NULL, step INTEGER NOT NULL, round INTEGER NOT NULL,
    PRIMARY KEY (participant, step)
);
INSERT INTO "seats" VALUES(1,1,1);
INSERT INTO "seats" VALUES(2,1,1);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('paradigm','fluency');
CREATE TABLE studies (time REAL NOT NULL, pystim TEXT NOT NULL, text TEXT NOT NULL);
INSERT INTO "studies" VALUES(1.79821227707613348961e+09,'0.1.0','paradigm = "fluency"
[design]

[collect]
consent = "May we <b>ask</b> you?"
completion_code = "C0DE"
tasks = ["list", "pair"]
partners = "person"
seconds = 2
');
CREATE TABLE turns (
    round INTEGER NOT NULL, position INTEGER NOT NULL, word TEXT NOT NULL, ms REAL NOT NULL,
    time REAL NOT NULL, PRIMARY KEY (round, position)
);
INSERT INTO "turns" VALUES(1,1,'cow',500.0,1.79821227925467205053e+09);
INSERT INTO "turns" VALUES(1,2,'pig',500.0,1.79821227925713539126e+09);
COMMIT;
PRAGMA user_version = 1;
