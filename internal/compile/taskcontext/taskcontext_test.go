package taskcontext

import (
	"errors"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]error{
		`{"taskId": "t"}`: nil, `{}`: nil, ``: ErrNotJSON, `{"a": 1, "a": 2}`: ErrNotJSON,
		`null`: ErrNotObject, `[{}]`: ErrNotObject, `{"a": [1e999]}`: ErrOverflow,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}
