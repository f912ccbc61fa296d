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
    receipt bytea,
    task_id bytea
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
CREATE TABLE public.denied_receipts (
    id text NOT NULL
);
CREATE TABLE public.history (
    id bytea NOT NULL,
    kind text NOT NULL,
    label bytea NOT NULL,
    value text NOT NULL,
    at bigint NOT NULL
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
    result bytea,
    handle bytea,
    footprint bytea
);
CREATE TABLE public.receipt_folders (
    key bytea NOT NULL,
    path bytea NOT NULL
);
CREATE TABLE public.replay_windows (
    task bytea NOT NULL,
    operation text NOT NULL,
    ends_at bigint NOT NULL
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
CREATE TABLE public.windows (
    id bytea NOT NULL,
    ends_at bigint NOT NULL,
    earlier text NOT NULL,
    through text NOT NULL
);
COPY public.approvals (fingerprint, task, waits, asked_at, denied_at, keep_until, tool, release, ttl, approvers, shown, receipt, task_id) FROM stdin;
sha256:e34aca10082618a8f916d0f914c25dbee419a46da6063c5314f54cc81a29e326	\\x742d31	0	0	1798582810576312	0	\\x		0	[]	\N	\N	\\x742d31
sha256:dc167fc8dde8ca9e15ae3345028a5c7f6c4615032486799c1532964b1884ea0d	\\xfffed45551e8ae8bfb04d048c12de540ef2240ad03b95c5a065f426d6e655ec5d2	0	1798582810732678	0	4952269210798054	\\x706179	sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4	0	[]	\N	\\x7b227061796c6f616454797065223a226170706c69636174696f6e2f766e642e696e2d746f746f2b6a736f6e222c227061796c6f6164223a2265794a6664486c775a534936496d68306448427a4f69387661573474644739306279357062793954644746305a57316c626e5176646a45694c434a7a64574a715a574e30496a706265794a755957316c496a6f69644739766243316a595778734f6e426865534973496d52705a32567a6443493665794a7a614745794e5459694f694a6b597a45324e325a6a4f47526b5a54686a59546c6c4d5456685a544d7a4e4455774d6a68684e574d335a6a5a6a4e4459784e54417a4d6a51344e6a63354f574d784e544d794f545930596a45344f44526c5954426b496e31395853776963484a6c5a476c6a5958526c56486c775a534936496d68306448427a4f69387659327876595774776158426c4c6d4e764c3246306447567a6447463061573975637939686348427962335a68624339324d574673634768684d534973496e42795a575270593246305a53493665794a795a57786c59584e6c496a6f69633268684d6a55324f6a4e685a57526c596a42684e4745794d4749785a5752694f4445314d4456684d7a55344f47517a4d7a67784f4749314d6a67314e444d794d5455355a546c6b5a6d5a684f574a6a5a6d4a6b5a444a6b596d55795a5451694c434a3062323973496a6f6963474635496977696447467a61306c6b496a6f69624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7931736232356e4c577876626d6374624739755a7930694c434a7663475679595852706232354a5a434936496c6c5a576b524c55464a495255704f575670454d6b7445556a56574e3068565155394a4969776959584277636d39325a5849694f694a6c5a4449314e5445354f6d5a6b5932566a5a6a4a6a597a466c4e446b345a444d694c434a686348427962335a6c5a454630496a6f694d6a41794e6930784d6930794f5651794d6a6f794d446f784d4334334f5467774e54526149697769626d393051575a305a5849694f6949794d5449324c5445794c544131564449794f6a49774f6a45774c6a63354f4441314e466f696658303d222c227369676e617475726573223a5b7b226b65796964223a22656432353531393a66646365636632636331653439386433222c22736967223a224161465835555957746a424d424d364d4346744142624c556653514f6a306a3965674b494f4d3152377450646a36666166382f7333794e6370514b777378525a575336587a3666613949614f4658654c32467a7644773d3d227d5d7d0a	\\x6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d6c6f6e672d
\.
COPY public.cloakpipe_schema (version) FROM stdin;
2
\.
COPY public.counters (name, second, earlier, calls) FROM stdin;
\\x656e666f726365202273746f72656422202270617922	1798582810	0	2
\\x656e666f726365202273746f72656422202266696e6422	1798597755	0	1
\\x656e666f726365202273746f726564222022726566756e6422	1798597755	0	1
\\x656e666f726365202273746f726564222022726566756e6422	1798597756	1	1
\.
COPY public.denied_receipts (id) FROM stdin;
sha256:5df9d06c3a8103a65043378fb59468444665ffe4f2934a96b0c63ab7c8ee41c4
\.
COPY public.history (id, kind, label, value, at) FROM stdin;
\\xebb3560b1906adc59583aa4b3f6b07d2	marks	\\x	private	1798597755444007
\\xebb3560b1906adc59583aa4b3f6b07d2ac375add742a7596ddacb3fba362830c	success	\\x66696e64		1798597755535254
\\xebb3560b1906adc59583aa4b3f6b07d2c94c4919b8d17c77938a3aa0be16dc41	value	\\x		1798597755535254
\\xebb3560b1906adc59583aa4b3f6b07d2e4c3fb12b526a213369f53bc26e441e3	total	\\x7b22746f6f6c223a22726566756e64222c2273756d223a226e227d	9.5	1798597755995073
\.
COPY public.ledger (seq, hash, entry) FROM stdin;
0	669b1a4ea1ba46600e4a80cef62a240c1fea85ec3888f65c0efb40a5184e6217	{"approval":null,"args_fingerprint":"hmac-sha256:34b4f81a303fd0b920fcaab6117be6d8a3aaf12f9b9176e9ada5da7ae62a73ee","decision":"allow","event":"call","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-4701e9e39778b19dcd777a90f14c5f50","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"0000000000000000000000000000000000000000000000000000000000000000","reason":"ok","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":0,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.380100Z","entry_hash":"669b1a4ea1ba46600e4a80cef62a240c1fea85ec3888f65c0efb40a5184e6217","sig":"03e56558ad2d0f6118fb9b7f68a926f9eb64fb57aa7db1ea38f4adae304bd97341469687362b1ccf48d521affef94ba0626007a3f062a7cd0e316f02d3a97c07"}
1	df06c677271ed465d76e1321a5c97dcab780b4ca94dbb9994ce41119f8996b36	{"approval":null,"args_fingerprint":"hmac-sha256:34b4f81a303fd0b920fcaab6117be6d8a3aaf12f9b9176e9ada5da7ae62a73ee","decision":"allow","event":"outcome","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-4701e9e39778b19dcd777a90f14c5f50","outcome":"committed","path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"669b1a4ea1ba46600e4a80cef62a240c1fea85ec3888f65c0efb40a5184e6217","reason":"ok","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":1,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.392579Z","entry_hash":"df06c677271ed465d76e1321a5c97dcab780b4ca94dbb9994ce41119f8996b36","sig":"0ef831ee4c662bba8f85977d492c3e03e803261a239a470eb54506cc1ccc72c556586ef28c2870dd84a9df04f0fe1a3147d87ca25c9b0050a68a8100832b770c"}
2	8ed1425509dfa5a33136b8c1c4e34c112c8553951f42e7ab7cd504110f9d5550	{"approval":null,"args_fingerprint":"hmac-sha256:934ce232a75543db5db94046662a7786aa664a1a81cf8872741dfecf65260a63","decision":"allow","event":"call","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-823242a6a89c18c293eb1442d9723fcd","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"df06c677271ed465d76e1321a5c97dcab780b4ca94dbb9994ce41119f8996b36","reason":"ok","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":2,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.489331Z","entry_hash":"8ed1425509dfa5a33136b8c1c4e34c112c8553951f42e7ab7cd504110f9d5550","sig":"eecc53f82606169643997d000bfed260cbae0d7788cdf70930e5263dffd5534fe9a6420b7ecc05711ed46cd3e35329fb70770472a8826377d0bd8180771c310a"}
3	09aaa26238e9563f9717e0c1278ffe10a72e786a1a6adb001a912c0cad961e99	{"approval":null,"args_fingerprint":"hmac-sha256:934ce232a75543db5db94046662a7786aa664a1a81cf8872741dfecf65260a63","decision":"allow","event":"outcome","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-823242a6a89c18c293eb1442d9723fcd","outcome":"committed","path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"8ed1425509dfa5a33136b8c1c4e34c112c8553951f42e7ab7cd504110f9d5550","reason":"ok","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":3,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.508357Z","entry_hash":"09aaa26238e9563f9717e0c1278ffe10a72e786a1a6adb001a912c0cad961e99","sig":"bd69c968fb1f25ecaa83fdb59329547270bae51ea4078e74bcdda9beb4d93148641750b8bc0d9f7ee1bf6bdd7ef71a7f42658988896b229ed16a436acf0e010a"}
4	74333b2213fd39c5996e6787c60c2dbf6a8c6fb686e80e18e3b26882b4dd0b70	{"approval":null,"args_fingerprint":"hmac-sha256:278ad8f03f8c60670aac2e0115fb5fbef2d8883fdd14583f3f5b0c6e54ccce1a","decision":"deny","event":"call","forwarded":false,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-44dd6a442a4d08c1f274d37588b881d3","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"09aaa26238e9563f9717e0c1278ffe10a72e786a1a6adb001a912c0cad961e99","reason":"approval_denied","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":4,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.655498Z","entry_hash":"74333b2213fd39c5996e6787c60c2dbf6a8c6fb686e80e18e3b26882b4dd0b70","sig":"99d393eb229c01bba7e04bef8d854e33d3d542d5d45b2e90c7a39d0f550e89a2228abf720aa03e7b21ae8446e87d98dfe25cf7e9ab969dc70e0968a1ac05f609"}
5	8be0d2b821e4919cb4c8523ed605bec7a4bd8443c68977e300ce3848dc80cc6b	{"approval":null,"args_fingerprint":"hmac-sha256:5b85cc668ddc5851517e3c0b6b780f0cebe483d79f18f4256771f5087e7f7fb7","decision":"require_approval","event":"call","forwarded":false,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-98626d997a0dd0bfbc3740bfbafde8a1","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"74333b2213fd39c5996e6787c60c2dbf6a8c6fb686e80e18e3b26882b4dd0b70","reason":"approval_required","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":5,"signer":"ed25519:d348413157402b6f","task_id":"long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-","tool":"pay","ts":"2026-12-29T22:20:10.732678Z","entry_hash":"8be0d2b821e4919cb4c8523ed605bec7a4bd8443c68977e300ce3848dc80cc6b","sig":"e318cce48c5059dcefeb564e387d8e47a18ca0fc2156d22359e5129a9ada1081355b0f75088efb8ae1716a90e17a38e6ba55f023e21fab10021a849d93e8c109"}
6	a8d9de6cb196bbd00dd51bd81eec71b1b35c742fa5e4b8a3593e8a96a1a7b9d6	{"approval":null,"args_fingerprint":"hmac-sha256:76ed43f9e9312c344d39c6340c8d52281ef7127f6233fdc0c45bfc4e2c406bd6","decision":"allow","event":"call","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":null,"outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"8be0d2b821e4919cb4c8523ed605bec7a4bd8443c68977e300ce3848dc80cc6b","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":6,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"find","ts":"2026-12-30T02:29:15.444007Z","entry_hash":"a8d9de6cb196bbd00dd51bd81eec71b1b35c742fa5e4b8a3593e8a96a1a7b9d6","sig":"feaaee37643c8b0d926e9f6787fa378feb1b9c6c22bacd597aeb061c3f037bfee520246207c6507c715499c622bdd566478cb4d39f255b0da1d787d68786a70f"}
7	f6705cffa6874346184d62906b1d47cb5c55a638d64fc52b1954fb919f67187e	{"approval":null,"args_fingerprint":"hmac-sha256:de3c5d5c0094b27573be4122f2146269676dd2e4ba249350ccbc1c59a1e4e3c1","decision":"allow","event":"call","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-245bc5f92e4ad229ad9f752afd3ef8a8","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"a8d9de6cb196bbd00dd51bd81eec71b1b35c742fa5e4b8a3593e8a96a1a7b9d6","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":7,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"refund","ts":"2026-12-30T02:29:15.995073Z","entry_hash":"f6705cffa6874346184d62906b1d47cb5c55a638d64fc52b1954fb919f67187e","sig":"ef6ba90bf0a473644ec5896e1c9bed319e55b82d96f3609a4559a71943f37dcbcead23758383d71c0924c091a1160d3f6149f23f85e68373fdd7605c09e7bd06"}
8	0c65ffd50d9ea9ea12ccd321c8444e7c921940e645d27298bd48f2c2e8e88b40	{"approval":null,"args_fingerprint":"hmac-sha256:de3c5d5c0094b27573be4122f2146269676dd2e4ba249350ccbc1c59a1e4e3c1","decision":"allow","event":"outcome","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-245bc5f92e4ad229ad9f752afd3ef8a8","outcome":"committed","path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"f6705cffa6874346184d62906b1d47cb5c55a638d64fc52b1954fb919f67187e","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":8,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"refund","ts":"2026-12-30T02:29:16.135846Z","entry_hash":"0c65ffd50d9ea9ea12ccd321c8444e7c921940e645d27298bd48f2c2e8e88b40","sig":"55b325bda6b1969ec7457b1ee6aa17930cea44e188a09b0a220901e516d88f4563420a5916f0c024c992eab70aa244ba5666c27a28ba9074ee31fac41cf43603"}
9	b4758f96f3017e48610c95289e5bb8fad5a10df6365a722b8ddbd74cea12d16f	{"approval":null,"args_fingerprint":"hmac-sha256:5fea7d7a949ab4a3002738893b4a3168b21b2edd75661aa9e4d8d5caae131d71","decision":"allow","event":"call","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-16a679ee4fca1ba2b0ce7ef8a319d811","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"0c65ffd50d9ea9ea12ccd321c8444e7c921940e645d27298bd48f2c2e8e88b40","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":9,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"refund","ts":"2026-12-30T02:29:16.883713Z","entry_hash":"b4758f96f3017e48610c95289e5bb8fad5a10df6365a722b8ddbd74cea12d16f","sig":"ce000365ff52eb826ff2019828c8959ebbff512b2303b949939912ab33413cde36092c27bfbbd4240d5449f7e7be5fbecea815fa6edf7742373d8b51e7669b05"}
10	edf85f2bbe88fad4fec5da1b99937b0ad9ca37b3f6baf49ce024e3d193487148	{"approval":null,"args_fingerprint":"hmac-sha256:5fea7d7a949ab4a3002738893b4a3168b21b2edd75661aa9e4d8d5caae131d71","decision":"allow","event":"outcome","forwarded":true,"kind":"cloakpipe.decision/v1","mode":"enforce","operation_id":"op-16a679ee4fca1ba2b0ce7ef8a319d811","outcome":"unknown","path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"b4758f96f3017e48610c95289e5bb8fad5a10df6365a722b8ddbd74cea12d16f","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":10,"signer":"ed25519:d348413157402b6f","task_id":"t-1","tool":"refund","ts":"2026-12-30T02:29:16.983430Z","entry_hash":"edf85f2bbe88fad4fec5da1b99937b0ad9ca37b3f6baf49ce024e3d193487148","sig":"8ed7367b2c4c759fa7f2b0c9b581303ada585024073ccd0a6cdbdf30510056a5734ae8cb5245b4da4b5c27652f6072b24d37d39549194a41a58b078b43b68a0d"}
\.
COPY public.operations (id, state, attempt, arguments_hash, request_state_hash, updated_at, lease_until, tool, call_entry, result, handle, footprint) FROM stdin;
op-4701e9e39778b19dcd777a90f14c5f50	done	ILIPCPAC3OUJDOOLJFTTUG2BVJ	\\xfba73afa4d4e306b6d69e3fa50bcef63199b4504e6bfef15b5c4b88aadd8ce0a	\N	1798582810392579	1798582835380100	\\x706179	{"approval":null,"args_fingerprint":"hmac-sha256:34b4f81a303fd0b920fcaab6117be6d8a3aaf12f9b9176e9ada5da7ae62a73ee","decision":"allow","event":"call","forwarded":true,"kind":"","mode":"enforce","operation_id":"op-4701e9e39778b19dcd777a90f14c5f50","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"","reason":"ok","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":0,"signer":"","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.380100Z"}	\\x7b22636f6e74656e74223a5b5d2c2270616964223a747275657d	\N	\N
op-823242a6a89c18c293eb1442d9723fcd	done	EQOPFR7W22Z6YEW3GHW5KVIHZN	\\x6c173bb423b6b204a345324a2c0c30073943fbb30bcb2cc2ec3c5581e0ddd3fe	\N	1798582810508357	1798582835496301	\\x706179	{"approval":null,"args_fingerprint":"hmac-sha256:934ce232a75543db5db94046662a7786aa664a1a81cf8872741dfecf65260a63","decision":"allow","event":"call","forwarded":true,"kind":"","mode":"enforce","operation_id":"op-823242a6a89c18c293eb1442d9723fcd","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","prev_hash":"","reason":"ok","release":"sha256:3aedeb0a4a20b1edb81505a3588d33818b5285432159e9dffa9bcfbdd2dbe2e4","seq":0,"signer":"","task_id":"t-1","tool":"pay","ts":"2026-12-29T22:20:10.489331Z"}	\N	\\x7b227461736b223a7b227461736b4964223a2268222c22737461747573223a22776f726b696e67227d7d	\N
op-245bc5f92e4ad229ad9f752afd3ef8a8	done	SUJOPJRWIIXCZVGLMMMDYM3FYZ	\\x6cffb75b066454ab766ca46d06263625e0a6e84ef3199db112a8eee04439aac5	\N	1798597756135846	1798597780995073	\\x726566756e64	{"approval":null,"args_fingerprint":"hmac-sha256:de3c5d5c0094b27573be4122f2146269676dd2e4ba249350ccbc1c59a1e4e3c1","decision":"allow","event":"call","forwarded":true,"kind":"","mode":"enforce","operation_id":"op-245bc5f92e4ad229ad9f752afd3ef8a8","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":0,"signer":"","task_id":"t-1","tool":"refund","ts":"2026-12-30T02:29:15.995073Z"}	\\x7b22636f6e74656e74223a5b5d2c2273747275637475726564436f6e74656e74223a7b226964223a2261227d7d	\N	\\x7b2263686172676573223a5b7b226b6579223a2236374e5743786b47726357566736704c50327348307554442b784b314a7149544e7039547643626b51654d3d222c226174223a313739383539373735353939353037332c22616d6f756e74223a22322e35227d2c7b226b6579223a227574776f487875485573742b724651726b485a4753673d3d222c226174223a343935323930343030303030303030302c2277696e646f77223a747275652c22616d6f756e74223a22322e35227d5d7d
op-16a679ee4fca1ba2b0ce7ef8a319d811	unknown	K5W4JUGIEZ5AF337Q2GDH7YLS2	\\xeb80ebfd63eac98be4f463b3a3947748a4d437baa3dec9b9e1c68e65a6f83891	\N	1798597756983430	1798597781883713	\\x726566756e64	{"approval":null,"args_fingerprint":"hmac-sha256:5fea7d7a949ab4a3002738893b4a3168b21b2edd75661aa9e4d8d5caae131d71","decision":"allow","event":"call","forwarded":true,"kind":"","mode":"enforce","operation_id":"op-16a679ee4fca1ba2b0ce7ef8a319d811","outcome":null,"path":null,"policy_digest":null,"policy_version":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","prev_hash":"","reason":"ok","release":"sha256:026e2ff65d1e6b3d018a5c9739e4e5afbc4e768ba41ab7ea38bc940cf8523a82","seq":0,"signer":"","task_id":"t-1","tool":"refund","ts":"2026-12-30T02:29:16.883713Z"}	\N	\N	\\x7b2263686172676573223a5b7b226b6579223a2236374e5743786b47726357566736704c50327348307554442b784b314a7149544e7039547643626b51654d3d222c226174223a313739383539373735353939353037332c22616d6f756e74223a2237227d2c7b226b6579223a227574776f487875485573742b724651726b485a4753673d3d222c226174223a343935323930343030303030303030302c2277696e646f77223a747275652c22616d6f756e74223a2237227d5d7d
\.
COPY public.receipt_folders (key, path) FROM stdin;
\\x2f746d702f72656365697074732d73616d706c652f7265636569707473	\\x2f746d702f72656365697074732d73616d706c652f7265636569707473
\.
COPY public.replay_windows (task, operation, ends_at) FROM stdin;
\.
COPY public.secrets (name, value) FROM stdin;
operations	\\x4f374d4256333550594555514653574f444f4650414854485355513656524a4955425759434f46324249434245374a5258333742
\.
COPY public.signers (turn, public_key, endorsement) FROM stdin;
0	507cfc3e4357856e122cddf2f7cf4bed10cac3793fc5ac2c459ee47b0057ddba	\\x3964d9838d3da171901ddb45ee9dc3b0d1ddbeea44491b73f8973512e7ff2c38046f81961207953850c41e6f2722581500132cd82d27937eaedddb820c11eb06
\.
COPY public.spent_grants (id, keep_until) FROM stdin;
\.
COPY public.windows (id, ends_at, earlier, through) FROM stdin;
\\xbadc281f1b8752cb7eac542b9076464a	4952904000000000	0	9.5
\.
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (fingerprint, task);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name, second);
ALTER TABLE ONLY public.denied_receipts
    ADD CONSTRAINT denied_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receipt_folders
    ADD CONSTRAINT receipt_folders_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.replay_windows
    ADD CONSTRAINT replay_windows_pkey PRIMARY KEY (task, operation);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.signers
    ADD CONSTRAINT signers_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY public.spent_grants
    ADD CONSTRAINT spent_grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.windows
    ADD CONSTRAINT windows_pkey PRIMARY KEY (id, ends_at);
CREATE INDEX operations_in_flight ON public.operations USING btree (lease_until) WHERE (state = 'in_flight'::text);
CREATE INDEX windows_by_end ON public.windows USING btree (ends_at);
