package policy

import (
	"strings"
	"testing"
)

func TestASuggestedCounterKeepsItsWindow(t *testing.T) {
	for name, want := range map[string]string{
		"refund_1d": "refund_24h", "refund_day": "refund_24h", "refund_per_day": "refund_24h", "refnud_24H": "refund_24h", "refund24h": "refund_24h",
		"refund_24": "refund_24h", "refund_60m": "refund_1h", "refund_last_hour": "refund_1h", "refunds_1h": "refund_1h", "send_v2_1hr": "send_v2_1h",
		"refund_2h": "", "refund_21h": "", "refund_12h": "", "refund_48h": "", "refund_7d": "", "refund_1m": "", "refund_1w": "", "refund": "", "other_1h": "",
	} {
		if got := strings.Join(CountersLike(name, []string{"refund", "send_v2"}), " "); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}
