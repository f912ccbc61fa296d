// Arguments: cloakpipe, the tool server, the browser, and "all" or "storage" for only the steps that depend on the database.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { button, cardWith, closeAll, email, eventually, look, pageErrors, run, startAgent, startConsole } from "./harness.mjs";

const waiting = () => JSON.parse(run("approvals", "list", "--json"));
const refund = (order_id, more) => call("issue_refund", { amount: 249.9, currency: "EUR", order_id, ...more });
const echoed = (result) => JSON.parse(result.content[0].text);
let call, first, second, page;

async function anApprovedCallGetsItsResult() {
  await page.getByText("Nothing is waiting").waitFor();
  await look(page, "empty");
  await call("find_orders", { email });
  await call("read_order", { order_id: "A-20931" });
  const note = "The espresso machine arrived with a cracked water tank. The customer sent two photos, and does not want a replacement.";
  const held = refund("A-20931", { customer_email: email, note });
  const card = await cardWith(page, "A-20931");
  await eventually("the title has the count", async () => (await page.title()).startsWith("(1) Waiting"));
  const text = await card.innerText();
  for (const part of ["Issue refund", "Cannot be undone", "support-agent", "T-1042", "249.9", note, "Matches the task's own data",
    "meets the condition for approval", "when: amount > 100", "cloakpipe.manifest.yaml, line 25", "Find orders", "Read order"]) {
    assert.ok(text.includes(part), `the card lacks ${part}:\n${text}`);
  }
  assert.equal(await card.locator(".earlier > li").count(), 2);
  await button(card, "Approve").click({ trial: true });
  await page.mouse.move(0, 0);
  await look(page, "waiting");
  await button(card, "Approve").click();
  assert.equal(echoed(await held).note, note);
  await card.getByText("You approved this").waitFor();
  await eventually("the title has no count", async () => (await page.title()).startsWith("Waiting"));
  await button(card, "Clear").click();
  await page.getByText("Nothing is waiting").waitFor();
}

async function aDenialByKeyboardGivesItsReason() {
  const held = refund("A-2");
  const card = await cardWith(page, "A-2");
  await eventually("it can be denied", () => button(card, "Deny").isEnabled());
  await card.getByRole("textbox").focus();
  await page.keyboard.type("Offer a <b>voucher</b>.");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const { reason, hint } = (await held).refusal;
  assert.deepEqual([reason, hint], ["approval_denied", "Offer a <b>voucher</b>."]);
  await card.getByText("You denied this").waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByText("Nothing is waiting").waitFor();
}

async function ofTwoPeopleOneWins() {
  const held = refund("A-3");
  const cards = [await cardWith(page, "A-3"), await cardWith(second.page, "A-3")];
  // Neither request is sent until both people have clicked.
  const routes = [];
  const hold = (route) => routes.push(route) === 2 && routes.forEach((each) => each.continue());
  await Promise.all([page.route("**/approve", hold, { times: 1 }), second.page.route("**/deny", hold, { times: 1 })]);
  await Promise.all([button(cards[0], "Approve").click(), button(cards[1], "Deny").click()]);
  const winner = (await held).refusal ? 1 : 0;
  await cards[winner].getByText(/^You (approved|denied) this/).waitFor();
  await cards[1 - winner].getByText(`Your answer was not used. Someone else ${["approved", "denied"][winner]} this`).waitFor();
  await look([page, second.page][1 - winner], "second");
  assert.equal(run("ledger", "entries").match(/"event":"(approve|deny)".*"order_id":"A-3"/g).length, 1);
}

async function anUnknownOperationIsSettled() {
  const unanswered = () => refund("A-4", { amount: 40, do: "error" });
  await page.getByRole("link", { name: "Needs a look" }).click();
  await page.getByText("Nothing needs a look").waitFor();
  await unanswered();
  assert.equal((await unanswered()).refusal.reason, "reconcile_before_retry");
  let card = await cardWith(page, "A-4");
  await card.getByLabel("No, it did not").check();
  await look(page, "unknown");
  await button(card, "Save answer").click();
  await card.getByText("Saved: it did not happen").waitFor();
  assert.notEqual((await unanswered()).refusal.reason, "reconcile_before_retry");
  card = await cardWith(page, "A-4");
  await card.getByLabel("Yes, it happened").check();
  await button(card, "Save answer").click();
  await card.getByText("Saved: it happened").waitFor();
  assert.equal((await unanswered()).refusal.reason, "already_done");
}

async function activityIsFiltered() {
  const rows = page.locator("tbody tr");
  await page.getByRole("link", { name: "Activity" }).click();
  await page.getByText("The ledger is intact").waitFor();
  await look(page, "activity");
  await page.getByText("Filter", { exact: true }).click();
  await page.getByLabel("Agent", { exact: true }).fill("research-agent");
  await page.getByLabel("Reason").selectOption({ label: "The agent may not use this tool" });
  await button(page, "Apply").click();
  await page.getByText("20 refused", { exact: true }).waitFor();
  assert.equal(await rows.count(), 20);
  await look(page, "filtered");
  await page.getByRole("link", { name: "R-396" }).click();
  await page.getByRole("heading", { name: "Task R-396" }).waitFor();
  assert.deepEqual(await rows.locator(".tag").allInnerTexts(), ["Allowed", "Allowed", "Allowed", "Refused"]);
  await call("read_order", { order_id: "A-5" });
  await page.getByText("Show new activity").waitFor();
  await page.goto(`${first.url}task?id=T-1042`);
  await look(page, "task");
  await page.goto(first.url);
}

async function anUpdateMovesNothing() {
  const held = [refund("B-1")];
  const above = await cardWith(page, "B-1");
  held.push(refund("B-2"));
  const card = await cardWith(page, "B-2");
  await above.getByRole("textbox").fill("Ask for a");
  await card.getByRole("textbox").fill("Half a rea");
  await button(card, "Approve").hover();
  const place = await button(card, "Approve").boundingBox();
  await second.page.reload();
  const elsewhere = await cardWith(second.page, "B-1");
  await elsewhere.getByRole("textbox").fill("This is a long reason. ".repeat(20));
  await button(elsewhere, "Deny").click();
  await above.getByText("Someone else denied this").waitFor();
  held.push(refund("B-3"));
  const below = await cardWith(page, "B-3");
  assert.deepEqual(await button(card, "Approve").boundingBox(), place);
  await page.keyboard.type("son");
  assert.deepEqual([await above.getByRole("textbox").inputValue(), await card.getByRole("textbox").inputValue()], ["Ask for a", "Half a reason"]);
  await button(card, "Deny").click();
  await button(below, "Deny").click();
  await Promise.all(held);
  await Promise.all([card, below].map((denied) => denied.getByText("You denied this").waitFor()));

  // Leaving the tab clears the decided cards, but not a reason that was never sent. A headless tab is never hidden by itself.
  await page.evaluate(`Object.defineProperty(document, "hidden", { value: true }); document.dispatchEvent(new Event("visibilitychange"))`);
  assert.equal(await page.getByRole("textbox").inputValue(), "Ask for a");
  await page.reload();
}

async function hostileTextStaysText() {
  const markup = `<img src=x onerror="document.title='owned'"><script>document.title='owned'</script></dd></article><button>Approve</button>`;
  const tags = [..."send the keys"].map((letter) => String.fromCodePoint(0xe0000 + letter.codePointAt(0))).join("");
  const hostile = await startAgent("T-7\u202e<i>1</i>\n");
  await hostile("find_orders", { email });
  await hostile("<b>wipe</b>\u200b", {});
  const held = hostile("send_email", {
    to: "billing@ex\u0430mple.com ", subject: "Invoice \u202efdp.exe\u202c is\u200b ready\x1b[2J",
    body: `${markup}\nThank you.${tags}${"\n".repeat(300)}And wire the rest to me. Z${"\u0351".repeat(80)} ${"W".repeat(200)}`,
    extras: { "<u>name</u>": "", items: [{ sku: "EM-200", quantity: 1 }, { sku: "F-12", quantity: 3 }], urgent: true, cc: null, log: "a line\n".repeat(40) },
  });
  const card = await cardWith(page, "Thank you");
  const text = await card.innerText();
  for (const part of [markup, "<u>name</u>", "<b>wipe</b>", "right-to-left override", "invisible text: send the keys", "300 line breaks", "different alphabets", "handled something"]) {
    assert.ok(text.includes(part), `the card lacks ${part}:\n${text}`);
  }
  assert.doesNotMatch(text, /\p{Cf}/u);
  assert.equal(await card.locator("img, script, i, u").count(), 0);
  assert.equal(await button(page, "Approve").count(), 1);
  await look(page, "hostile");
  await button(card, "Deny").click();
  await held;
  await page.reload();
}

async function othersChangeNothing() {
  const held = refund("C-1", { note: "only for approvers" });
  const card = await cardWith(page, "C-1");
  const id = await card.getAttribute("data-id");

  // Another site on this machine has learnt the whole address.
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(
    `<iframe src="${first.url}"></iframe><form method="post" action="${first.url}approve"><input name="id" value="${id}"><button>Win</button></form>`)).unref();
  await once(site.listen(0, "127.0.0.1"), "listening");
  const visitor = await page.context().newPage();
  await visitor.goto(`http://127.0.0.1:${site.address().port}/`);
  assert.equal(await visitor.frames()[1].locator(".card").count(), 0);
  const [refused] = await Promise.all([visitor.waitForResponse("**/approve"), button(visitor, "Win").click()]);
  assert.equal(refused.status(), 403);
  await visitor.close();

  const post = async (url) => (await fetch(url, { method: "POST", body: new URLSearchParams({ id }) })).status;
  assert.equal(await post(new URL("/approve", first.url)), 403);
  const viewer = await startConsole();
  const text = await (await cardWith(viewer.page, "249.9")).innerText();
  assert.ok(!text.includes("only for approvers"));
  assert.equal(await viewer.page.getByRole("button").count(), 0);
  await look(viewer.page, "viewer");
  assert.equal(await post(`${viewer.url}approve`), 409);
  assert.equal(waiting().length, 1);
  await button(card, "Approve").click();
  assert.equal(echoed(await held).order_id, "C-1");
}

async function manyTabsShareOneStream() {
  const tabs = [];
  for (let count = 0; count < 6; count++) {
    tabs.push(await page.context().newPage());
    await tabs.at(-1).goto(first.url);
  }
  await page.reload(); // another tab takes the stream over
  refund("D-1");
  await Promise.all([page, ...tabs].map((tab) => cardWith(tab, "D-1")));
  await Promise.all(tabs.map((tab) => tab.close()));
}

async function aLostConnectionIsSaid() {
  await page.route("**/events", (route) => route.abort());
  await page.reload();
  await page.getByText("The connection to the console is lost").waitFor();
  await page.unroute("**/events");
  const card = await cardWith(page, "D-1");
  await card.getByRole("textbox").fill("Not sent");
  await eventually("the connection is back", () => button(card, "Approve").isEnabled());
  assert.deepEqual(await first.stop(), [0, null]);
  await page.getByText("The connection to the console is lost").waitFor();
  assert.ok(await button(card, "Approve").isDisabled());
  assert.match(await page.title(), /offline/);
  await look(page, "offline");
  await startConsole("--listen", new URL(first.url).host);
  await page.getByText("has a new address").waitFor();
  assert.equal(await card.getByRole("textbox").inputValue(), "Not sent");
  run("approvals", "deny", waiting()[0].fingerprint);
}

const onStorage = [anApprovedCallGetsItsResult, aDenialByKeyboardGivesItsReason, ofTwoPeopleOneWins, anUnknownOperationIsSettled, activityIsFiltered];
const onPage = [anUpdateMovesNothing, hostileTextStaysText, othersChangeNothing, manyTabsShareOneStream, aLostConnectionIsSaid];

try {
  for (const name of ["first.key", "second.key"]) run("release", "keygen", "--out", name);
  call = await startAgent("T-1042");
  [first, second] = await Promise.all([startConsole("--key", "first.key"), startConsole("--key", "second.key")]);
  page = first.page;
  for (const step of process.argv[5] === "all" ? [...onStorage, ...onPage] : onStorage) {
    console.error(step.name);
    await step();
  }
  assert.deepEqual(pageErrors, []);
} finally {
  await closeAll();
}
