package tasktoken

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

func read(t *testing.T, edit func(*jwt.Token, jwt.MapClaims)) string {
	t.Helper()
	key := keys.Generate()
	claims := jwt.MapClaims{"aud": "notes", "exp": time.Now().Add(time.Hour).Unix(), "task": map[string]any{}}
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims)
	edit(token, claims)
	signed, err := token.SignedString(key.Signer())
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := Read(key.Public, "notes", signed); err != nil {
		return err.Error()
	}
	return "accepted"
}

func TestClockSkewIsAllowedOnlyAtTheStart(t *testing.T) {
	for _, c := range []struct {
		claim   string
		seconds int64
		want    string
	}{
		{"nbf", 50, "accepted"}, {"iat", 50, "accepted"}, {"exp", 50, "accepted"},
		{"nbf", 90, "not valid yet"}, {"iat", 90, "not valid yet"}, {"exp", -1, "has expired"}, {"exp", -90, "has expired"},
	} {
		got := read(t, func(_ *jwt.Token, claims jwt.MapClaims) { claims[c.claim] = time.Now().Unix() + c.seconds })
		if !strings.Contains(got, c.want) {
			t.Errorf("%s in %d s: %s", c.claim, c.seconds, got)
		}
	}
}

func TestAnyCritHeaderIsRefused(t *testing.T) {
	for _, value := range []any{[]string{"exp"}, []string{}, "b64", nil} {
		if got := read(t, func(token *jwt.Token, _ jwt.MapClaims) { token.Header["crit"] = value }); !strings.Contains(got, "`crit`") {
			t.Errorf("%v: %s", value, got)
		}
	}
}
