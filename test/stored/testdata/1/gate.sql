CREATE TABLE public.approvals (
    fingerprint text NOT NULL,
    task bytea NOT NULL,
    waits bigint NOT NULL,
    asked_at bigint NOT NULL,
    denied_at bigint NOT NULL,
    keep_until bigint NOT NULL,
    tool bytea NOT NULL,
    release text NOT NULL,
    ttl bigint NOT NULL,
    approvers text NOT NULL,
    shown bytea,
    receipt bytea
);
CREATE TABLE public.cloakpipe_schema (
    version bigint NOT NULL
);
CREATE TABLE public.counters (
    name bytea NOT NULL,
    second bigint NOT NULL,
    earlier bigint NOT NULL,
    calls bigint NOT NULL
);
CREATE TABLE public.ledger (
    seq bigint NOT NULL,
    hash text NOT NULL,
    entry text NOT NULL
);
CREATE TABLE public.operations (
    id text NOT NULL,
    state text NOT NULL,
    attempt text NOT NULL,
    arguments_hash bytea NOT NULL,
    request_state_hash bytea,
    updated_at bigint NOT NULL,
    lease_until bigint NOT NULL,
    tool bytea NOT NULL,
    call_entry text NOT NULL,
    result bytea
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    value bytea NOT NULL
);
CREATE TABLE public.signers (
    turn bigint NOT NULL,
    public_key text NOT NULL,
    endorsement bytea NOT NULL
);
CREATE TABLE public.spent_grants (
    id text NOT NULL,
    keep_until bigint NOT NULL
);
COPY public.approvals (fingerprint, task, waits, asked_at, denied_at, keep_until, tool, release, ttl, approvers, shown, receipt) FROM stdin;
sha256:a68e9da08de7a4c0a4404c53b5be3ec71305d66ad4f4ea7544f058575b412189	\\x742d31	0	1798273427831919	1798273427894024	1798359827831919	\\x706179	sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126	0	[]	\N	\N
sha256:b15ad7a1c28ddb89bd5522e26547a05f0c14f731a2cd1422c741d004552a45ae	\\x742d31	0	1798273427978516	0	4951959828008463	\\x706179	sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126	0	[]	\N	\\x7b227061796c6f616454797065223a226170706c69636174696f6e2f766e642e696e2d746f746f2b6a736f6e222c227061796c6f6164223a2265794a6664486c775a534936496d68306448427a4f69387661573474644739306279357062793954644746305a57316c626e5176646a45694c434a7a64574a715a574e30496a706265794a755957316c496a6f69644739766243316a595778734f6e426865534973496d52705a32567a6443493665794a7a614745794e5459694f694a694d5456685a4464684d574d794f47526b596a6735596d51314e5449795a5449324e545133595441315a6a426a4d54526d4e7a4d7859544a6a5a4445304d6a4a6a4e7a51785a4441774e4455314d6d45304e57466c496e31395853776963484a6c5a476c6a5958526c56486c775a534936496d68306448427a4f69387659327876595774776158426c4c6d4e764c3246306447567a6447463061573975637939686348427962335a68624339324d574673634768684d534973496e42795a575270593246305a53493665794a795a57786c59584e6c496a6f69633268684d6a55324f6d45324d574d7a4d44677a59574a6b5954566a5a6a5a6b4d446778596a68684d474d354d6d55784f4755795a444532595745785a5467775a5749784f4449354d6d466d4d54426d5a546b79595467774d7a59784d6a59694c434a3062323973496a6f6963474635496977696447467a61306c6b496a6f6964433078496977696233426c636d463061573975535751694f69497a5555464e526c4a6155564e4a52304e535155744b5555387a4e6b355254566c4755794973496d467763484a76646d5679496a6f695a5751794e5455784f54706d5a474e6c5932597959324d785a5451354f47517a4969776959584277636d39325a57524264434936496a49774d6a59744d5449744d6a5a554d4467364d6a4d364e4467754d4441344e44597a57694973496d35766445466d64475679496a6f694d6a45794e6930784d6930774d6c51774f446f794d7a6f304f4334774d4467304e6a4e61496e3139222c227369676e617475726573223a5b7b226b65796964223a22656432353531393a66646365636632636331653439386433222c22736967223a224f7a3939327979497765636c767138334d41424f685a685a324b4b587a73595345425668507556565a67726d66725668583138515346567749712f61336d5972754b37727065747167335845766f3076384e775241673d3d227d5d7d0a
\.
COPY public.cloakpipe_schema (version) FROM stdin;
1
\.
COPY public.counters (name, second, earlier, calls) FROM stdin;
\\x656e666f726365202273746f72656422202270617922	1798273427	0	1
\.
COPY public.ledger (seq, hash, entry) FROM stdin;
0	a0855b57028ec371ea2f5dc7281d72f015e23b169588f6f6d2f64210a7b95fa3	{"approval":null,"args_fingerprint":"hmac-sha256:65b71144fc67ab7cfb928c87d7fbb0f9e02475dc94de96a7956462dc87cb4b25","decision":"allow","event":"call","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-c377014955e067152d23f75f843b438a","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","prev_hash":"0000000000000000000000000000000000000000000000000000000000000000","reason":"ok","release":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","seq":0,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-26T08:23:47.732253Z","entry_hash":"a0855b57028ec371ea2f5dc7281d72f015e23b169588f6f6d2f64210a7b95fa3","sig":"89d5d33a64c40e88f6512e6130ab63808cd07617763aeb6580198fb430e9189d96ac59bd11b65817fdc02177340dbdf36537f6a1efe43ce2f11e1d54258fa401"}
1	b54995955a3bcde9af15d054437c6250720b7f827ccec80001040294a85bb0e6	{"approval":null,"args_fingerprint":"hmac-sha256:65b71144fc67ab7cfb928c87d7fbb0f9e02475dc94de96a7956462dc87cb4b25","decision":"allow","event":"outcome","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-c377014955e067152d23f75f843b438a","outcome":"committed","path":null,"policy_digest":null,"policy_version":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","prev_hash":"a0855b57028ec371ea2f5dc7281d72f015e23b169588f6f6d2f64210a7b95fa3","reason":"ok","release":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","seq":1,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-26T08:23:47.737337Z","entry_hash":"b54995955a3bcde9af15d054437c6250720b7f827ccec80001040294a85bb0e6","sig":"d0c1342975ec3fd6ce081dd6639a40ca2741aac7e98cd63a7c636a7f2e91996a493e48553ec9bf0b69809bd48c5169e0e8fd14d39ed895a44f261ebff26cd00a"}
2	2b360d3348889122725b34a136038eed0a827f37c318c4221ba71d9d756eef78	{"approval":null,"args_fingerprint":"hmac-sha256:0adc1b382d750f267bf6ee79b402fe1a08330dd9dba2d67d5d184a3f83b045bb","decision":"require_approval","event":"call","forwarded":false,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-9560d015a0dd17aebb2e87e7e51d075d","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","prev_hash":"b54995955a3bcde9af15d054437c6250720b7f827ccec80001040294a85bb0e6","reason":"approval_required","release":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","seq":2,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-26T08:23:47.831919Z","entry_hash":"2b360d3348889122725b34a136038eed0a827f37c318c4221ba71d9d756eef78","sig":"285821fee4832811284c207134efc824c9874d6894eecb3309d3fec6d8b6f826a411623ce5af3b5059b3708176dcf43beb34d3bebbf5e366cb9d20eaeb746a0a"}
3	9e7a5c53f6c17c3a7bf295f162b32374272562236b2ffa13967f27daecbedc98	{"approval":null,"args_fingerprint":"hmac-sha256:58d16fe526a0f3e584a401d9ea3e9887a05821b0331a25c0525a296142e66dc8","decision":"require_approval","event":"call","forwarded":false,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-91d4b1e45f3d8cef73bab90471ee8a90","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","prev_hash":"2b360d3348889122725b34a136038eed0a827f37c318c4221ba71d9d756eef78","reason":"approval_required","release":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","seq":3,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-26T08:23:47.978516Z","entry_hash":"9e7a5c53f6c17c3a7bf295f162b32374272562236b2ffa13967f27daecbedc98","sig":"dd2c7e41ef75a6ed68688f3920601fbaed9f21c623dc7ae7de76d7f353eb9ffe9bff717929d01531e64e46b2b6c011837058499d8fc3240d66d2388c43928b09"}
\.
COPY public.operations (id, state, attempt, arguments_hash, request_state_hash, updated_at, lease_until, tool, call_entry, result) FROM stdin;
op-c377014955e067152d23f75f843b438a	done	C4K6COUPSY2SFVQDMEJVLJYLWL	\\xd6fa884ce80f5bf2747231145146c285e9425a25cff9a80af13ea3bc0694d203	\N	1798273427737337	1798273452732253	\\x706179	{"approval":null,"args_fingerprint":"hmac-sha256:65b71144fc67ab7cfb928c87d7fbb0f9e02475dc94de96a7956462dc87cb4b25","decision":"allow","event":"call","forwarded":true,"kind":"","mode":"enforce","operation_id":"op-c377014955e067152d23f75f843b438a","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","prev_hash":"","reason":"ok","release":"sha256:a61c3083abda5cf6d081b8a0c92e18e2d16aa1e80eb18292af10fe92a8036126","seq":0,"signer":"","task_id":"t-1","tool":"pay","ts":"2026-12-26T08:23:47.732253Z"}	\\x7b22636f6e74656e74223a5b5d2c2270616964223a747275657d
\.
COPY public.secrets (name, value) FROM stdin;
operations	\\x5056424d59334d48574e3436353647565757424d364d534d5234584856564844454f5941475637345a4c4d37474b324350495734
\.
COPY public.signers (turn, public_key, endorsement) FROM stdin;
0	507cfc3e4357856e122cddf2f7cf4bed10cac3793fc5ac2c459ee47b0057ddba	\\x3964d9838d3da171901ddb45ee9dc3b0d1ddbeea44491b73f8973512e7ff2c38046f81961207953850c41e6f2722581500132cd82d27937eaedddb820c11eb06
\.
COPY public.spent_grants (id, keep_until) FROM stdin;
\.
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (fingerprint, task);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name, second);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.signers
    ADD CONSTRAINT signers_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY public.spent_grants
    ADD CONSTRAINT spent_grants_pkey PRIMARY KEY (id);
CREATE INDEX operations_in_flight ON public.operations USING btree (lease_until) WHERE (state = 'in_flight'::text);
