package decision

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const spellingTools = `policy: p
tools:
  number:
    args:
      most: { min: 0, max: 100 }
      tenth: { min: 0.1, max: 0.1 }
      whole: { type: integer }
      listed: { enum: [1, [2], 3.14159265358979323846] }
      fixed: { const: 9007199254740992 }
      bound: { one_of_context: [n] }
  above: { args: { n: { type: number } }, approval: { when: "n > 100" } }
  equal: { args: { n: { type: number } }, approval: { when: "n == 100 || n >= 200" } }
  open:
    args:
      o: { additional_properties: true, properties: { id: { const: ok }, ID: { const: ok }, class: { const: ok }, a: { const: ok, required: true } } }
      list: { items: { additional_properties: true, properties: { key: { const: ok } } } }
  compared: { args: { o: { additional_properties: true } }, approval: { when: "o.sum.n > 100" } }
  keyed: { args: { o: { additional_properties: true } }, effect: write, idempotency_key: "{o.id}" }
  policed: { args: { o: { additional_properties: true }, Force: { type: boolean }, n: { type: number } } }
`

const spellingPolicy = `permit (principal, action, resource);
forbid (principal, action == Action::"policed", resource) when {
  resource.args has o.admin || resource.args has o.ADMIN || resource.args has force || resource.args has n && resource.args.n == 5 };`

func spellingDecider() *Decider {
	return New(compile(spellingTools), policy.Compile(source.New("p", spellingPolicy)))
}

func TestNoOtherSpellingSlipsPast(t *testing.T) {
	decider, task := spellingDecider(), jsonval.Object{"n": jsonval.ParseNumber("7")}
	for call, want := range map[string]string{
		`number {"most": 0.10000000000000001, "tenth": 0.1, "whole": 1.000000000000000000000, "listed": 1e0, "bound": 7.0}`: "",

		`number {"most": 99.9999999999999999999}`:   "",
		`number {"most": 100.000000000000001}`:      "argument_invalid /most",
		`number {"most": -1e-999}`:                  "argument_invalid /most",
		`number {"tenth": 0.10000000000000001}`:     "argument_invalid /tenth",
		`number {"whole": 1.0000000000000000001}`:   "argument_invalid /whole",
		`number {"listed": [2.000000000000000001]}`: "argument_invalid /listed",
		`number {"listed": 3.14159265358979323846}`: "",
		`number {"fixed": 9007199254740993.0}`:      "argument_invalid /fixed",
		`number {"bound": 7.0000000000000000001}`:   "scope_mismatch /bound",

		`above {"n": 100.0}`:                 "",
		`above {"n": 99.999999999999999999}`: "",
		`above {"n": 100.000000000000001}`:   "approval_required",
		`equal {"n": 100.000000000000001}`:   "approval_required",
		`equal {"n": 199.99999999999999999}`: "approval_required",

		`open {"o": {"a": "ok", "id": "ok", "ID": "ok", "other": 1, "Other": 2}}`: "",

		`open {"o": {"Id": 1}}`:              "undeclared_argument /o",
		`open {"o": {"ıd": 1}}`:              "undeclared_argument /o",
		`open {"o": {"İd": 1}}`:              "undeclared_argument /o",
		`open {"o": {"claß": 1}}`:            "undeclared_argument /o",
		`open {"o": {"ｉｄ": 1}}`:              "undeclared_argument /o",
		`open {"list": [{"\u212aey": "x"}]}`: "undeclared_argument /list/items",

		`compared {"o": {"sum": {"n": 1, "m": 1, "M": 1}}}`:     "",
		`compared {"o": {"sum": {"n": 1, "N": 500}}}`:           "approval_required",
		`compared {"o": {"sum": {"n": 1}, "Sum": {"n": 500}}}`:  "approval_required",
		`keyed {"o": {"id": "a", "other": 1}}`:                  "",
		`keyed {"o": {"id": "a", "ID": "b"}}`:                   "undeclared_argument /o",
		`policed {"o": {"other": 1e-9}, "Force": true, "n": 1}`: "",
		`policed {"o": {"Admin": true}}`:                        "undeclared_argument /o",
		`policed {"o": {"ADMIN": true}}`:                        "policy_denied",
	} {
		tool, text, _ := strings.Cut(call, " ")
		arguments, _ := jsonval.Parse(text)
		got := decider.Decide(Call{Tool: tool, Arguments: arguments, Task: task}, Circumstances{})
		if said := strings.TrimSpace(fmt.Sprint(got.Reason, " ", got.Path)); said != want {
			t.Errorf("%s: %q, want %q", call, said, want)
		}
	}
}

func TestAuthorizeReportsWhatCheckConverted(t *testing.T) {
	decider := spellingDecider()
	for n, want := range map[string]string{"5": "policy_denied", "1e-9": "fail_closed"} {
		arguments := jsonval.Object{"n": jsonval.ParseNumber(n)}
		fingerprint := decider.Fingerprint("policed", arguments)
		checked, refused := decider.Check(Call{Tool: "policed", Arguments: arguments})
		if checked == nil {
			t.Fatalf("%s is refused early: %v", n, refused)
		}
		clear(arguments)
		if got := decider.Authorize(checked, Circumstances{}); string(got.Reason) != want || checked.Fingerprint() != fingerprint {
			t.Errorf("%s: %s with %s, want %s with %s", n, got.Reason, checked.Fingerprint(), want, fingerprint)
		}
	}
}
