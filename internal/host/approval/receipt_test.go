package approval

import (
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

func TestAReceiptCountsOnlyWhenAllOfItIsRight(t *testing.T) {
	boss, colleague, now := keys.Generate(), keys.Generate(), time.Now()
	call := Call{Fingerprint: "sha256:ab", Release: "sha256:cd", Tool: "t", TaskID: "1", TTL: time.Hour}
	posing := *colleague
	posing.ID = boss.ID
	sign := func(key *keys.Private, change func(*Call), from, lasts time.Duration) string {
		other := call
		change(&other)
		receipt, _ := other.Sign(key, "o", now.Add(from), lasts)
		return string(receipt)
	}
	same := func(*Call) {}
	good := sign(boss, same, time.Minute, time.Hour)
	for receipt, want := range map[string]string{
		good: "", strings.NewReplacer("+", "-", "/", "_", "application/vnd.in-toto+json", payloadType).Replace(good): "",
		"{": "not an approval", strings.Replace(good, "in-toto", "other", 1): "not an approval",
		sign(keys.Generate(), same, 0, 1): "not a trusted key", sign(&posing, same, 0, 1): "did not sign",
		sign(boss, func(c *Call) { c.Fingerprint += "0" }, 0, 1): "another call", sign(boss, func(c *Call) { c.Release += "0" }, 0, 1): "another call",
		sign(boss, func(c *Call) { c.Tool += "0" }, 0, 1): "another call", sign(boss, func(c *Call) { c.TaskID += "0" }, 0, 1): "another task",
		sign(boss, same, 0, 0): "does not end", sign(boss, same, 61*time.Second, 1): "future", sign(boss, same, 0, time.Hour+1): "ttl",
	} {
		if grant, fault := call.Judge([]byte(receipt), []keys.Public{colleague.Public, boss.Public}, now); (grant != nil) != (want == "") || !strings.Contains(fault, want) {
			t.Errorf("%q, not %q: %s", fault, want, receipt)
		}
	}
}
