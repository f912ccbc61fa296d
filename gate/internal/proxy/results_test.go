package proxy

import (
	"errors"
	"strings"
	"testing"
)

func TestAHugeResultGivesNoData(t *testing.T) {
	digits := strings.Repeat("1", maxData)
	for _, result := range []string{`{"structuredContent":["` + digits + `"]}`, `{"content":[{"type":"text","text":"[` + digits + `]"}]}`} {
		if _, err := success([]byte(result)).Data(); !errors.Is(err, errHuge) {
			t.Errorf("%.30s: %v", result, err)
		}
	}
}
