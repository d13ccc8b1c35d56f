BEGIN TRANSACTION;
CREATE TABLE answers (
    participant INTEGER NOT NULL, step INTEGER NOT NULL, part INTEGER NOT NULL, value TEXT NOT NULL,
    ms REAL NOT NULL, time REAL NOT NULL, is_right INTEGER, PRIMARY KEY (participant, step, part)
);
INSERT INTO "answers" VALUES(1,0,-1,'true',500.0,1.79821436877323436731e+09,NULL);
INSERT INTO "answers" VALUES(2,0,-1,'true',500.0,1.79821436877603197095e+09,NULL);
INSERT INTO "answers" VALUES(1,0,1,'"cat"',100.0,1.79821436877850294108e+09,NULL);
INSERT INTO "answers" VALUES(1,0,2,'"owl"',300.0,1.79821436878076887128e+09,NULL);
INSERT INTO "answers" VALUES(1,0,0,'true',500.0,1.79821437078401684763e+09,NULL);
INSERT INTO "answers" VALUES(1,1,-1,'true',500.0,1.79821437078729629522e+09,NULL);
INSERT INTO "answers" VALUES(2,0,0,'true',500.0,1.79821437079209041592e+09,NULL);
INSERT INTO "answers" VALUES(2,1,-1,'true',500.0,1.79821437079503703123e+09,NULL);
CREATE TABLE model_replies (
    round INTEGER NOT NULL, position INTEGER NOT NULL, time REAL NOT NULL, sent TEXT NOT NULL,
    text TEXT NOT NULL, finish TEXT NOT NULL, model_version TEXT NOT NULL
);
CREATE TABLE participants (
    id INTEGER PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, code TEXT UNIQUE, slot INTEGER NOT NULL,
    steps INTEGER NOT NULL, step INTEGER NOT NULL, state TEXT NOT NULL, started REAL NOT NULL,
    seen REAL NOT NULL
);
INSERT INTO "participants" VALUES(1,'db605955a841dc03d6c758697d42c14db9b78d27f2d081bedbed5e237a0e225c',NULL,0,2,1,'started',1.79821436876481151583e+09,1.79821437078412842752e+09);
INSERT INTO "participants" VALUES(2,'031b2593a1644e1eb6df8ec4f461f257814a2a2ae63a004fc0d859014bb839ab',NULL,1,2,1,'started',1.79821436876972436903e+09,1.79821437079227590557e+09);
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, fields TEXT NOT NULL, first INTEGER, second INTEGER, waited REAL NOT NULL,
    started REAL NOT NULL, deadline REAL NOT NULL, is_interrupted INTEGER NOT NULL, ending TEXT
);
INSERT INTO "rounds" VALUES(1,'{"category": "animals", "model": "", "strategy": "", "goes_first": false, "delay": 4, "slow_seconds": 20, "wait_seconds": 180, "absent_seconds": 30}',2,1,0.0829169750213623,1.79821437087095475199e+09,1.79821437287095475194e+09,0,'complete');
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
INSERT INTO "seats" VALUES(2,1,1);
INSERT INTO "seats" VALUES(1,1,1);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('tag','a5df');
INSERT INTO "settings" VALUES('paradigm','fluency');
CREATE TABLE studies (
    time REAL NOT NULL, pystim TEXT NOT NULL, text TEXT NOT NULL, fingerprint TEXT NOT NULL
);
INSERT INTO "studies" VALUES(1.79821436873015379903e+09,'0.1.0','paradigm = "fluency"
[design]

[collect]
consent = "May we <b>ask</b> you?"
completion_code = "C0DE"
tasks = ["list", "pair"]
partners = "person"
seconds = 2
','d6d5083c9c175fcb9bfe2bb2ad57d581');
CREATE TABLE turns (
    round INTEGER NOT NULL, position INTEGER NOT NULL, word TEXT NOT NULL, ms REAL NOT NULL,
    time REAL NOT NULL, PRIMARY KEY (round, position)
);
INSERT INTO "turns" VALUES(1,1,'cow',500.0,1.79821437090935301776e+09);
INSERT INTO "turns" VALUES(1,2,'pig',500.0,1.79821437091264843943e+09);
COMMIT;
PRAGMA user_version = 1;
