// Package tasktoken signs a task context for one release, as a JWT, and reads it back.
package tasktoken

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/taskcontext"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Header is where a request brings its token.
const Header = "CloakPipe-Task"

// clockSkew is how far the signer's clock may be ahead. It does not lengthen a token's life.
const clockSkew = time.Minute

type claims struct {
	jwt.RegisteredClaims
	Task jsontext.Value `json:"task"`
}

// Sign gives a token that holds until a time.
func Sign(key *keys.Private, release string, task jsonval.Object, until time.Time) (string, error) {
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims{
		RegisteredClaims: jwt.RegisteredClaims{Audience: jwt.ClaimStrings{release}, ExpiresAt: jwt.NewNumericDate(until)}, Task: jsonval.Exact(task),
	})
	return token.SignedString(key.Signer())
}

// Read gives a token's task, and when it expires. The error repeats nothing of the token.
func Read(key keys.Public, release, token string) (task jsonval.Object, until time.Time, err error) {
	var read claims
	parsed, err := jwt.ParseWithClaims(token, &read, func(*jwt.Token) (any, error) { return key.Verifier(), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithExpirationRequired(), jwt.WithAudience(release),
		jwt.WithIssuedAt(), jwt.WithLeeway(clockSkew))
	task, taskErr := taskcontext.Parse(string(read.Task))
	switch {
	case errors.Is(err, jwt.ErrTokenExpired), err == nil && !time.Now().Before(read.ExpiresAt.Time):
		return nil, until, errors.New("has expired")
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return nil, until, errors.New("lacks `exp`, is not valid yet, or has another release as its `aud`")
	case err != nil:
		return nil, until, errors.New("is not a JWT that the task key has signed with EdDSA")
	case hasCriticalHeader(parsed):
		return nil, until, errors.New("has a `crit` header, and the gate knows no extension")
	case taskErr != nil:
		return nil, until, errors.New("has no object in strict JSON as its claim `task`")
	}
	return task, read.ExpiresAt.Time, nil
}

func hasCriticalHeader(token *jwt.Token) bool {
	_, has := token.Header["crit"]
	return has
}
