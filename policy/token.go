package policy

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"yclens/internal/op"
	"yclens/internal/secret"
)

// Grant is a token's name, role and flags.
type Grant struct {
	Name string `yaml:"name" json:"name"`
	Role string `yaml:"role" json:"role"`
	// Trusted marks a chat platform's token, which must say who is asking.
	Trusted bool `yaml:"trusted" json:"trusted,omitempty"`
	// Unattended marks a token with no person behind it to confirm a call.
	Unattended bool `yaml:"unattended" json:"unattended,omitempty"`
	// ApprovesFor limits an approver to one user's calls.
	ApprovesFor string `yaml:"approves_for" json:"approves_for,omitempty"`
}

// IssuedToken is a token as it is stored: without its secret.
type IssuedToken struct {
	Grant
	// Hash is HashSecret of the secret.
	Hash      string    `json:"hash"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// NewSecret returns a random bearer token.
func NewSecret() string { return "ycl_" + strings.ToLower(rand.Text()) }

// HashSecret needs no salt or stretching, because secrets are long and random.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

const minSecretLength = 16

func (t TokenConfig) secret() (string, error) {
	if (t.SecretFile == "") == (t.SecretEnv == "") {
		return "", errors.New("give one of secret_file and secret_env")
	}
	text, err := secret.FromFileOrEnv(t.SecretFile, t.SecretEnv)
	switch {
	case err != nil:
		return "", err
	case len(text) < minSecretLength:
		return "", fmt.Errorf("the secret in %s is shorter than %d characters", t.SecretFile+t.SecretEnv, minSecretLength)
	case op.Printable(text) != text:
		return "", fmt.Errorf("%s must hold the secret alone, on one line", t.SecretFile+t.SecretEnv)
	}
	return text, nil
}

var plainName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]*$`)

// CheckGrant refuses a grant that is malformed, or whose name the policy already uses.
func (p *Policy) CheckGrant(grant Grant) error {
	role, known := p.roles[grant.Role]
	switch {
	case !plainName.MatchString(grant.Name) || utf8.RuneCountInString(grant.Name) > 64:
		return errors.New("a name is up to 64 letters, digits and ._@-")
	case !known:
		return fmt.Errorf("there is no role %q; the roles are %s", grant.Role, keys(p.roles))
	case grant.ApprovesFor != "" && !role.Approve:
		return fmt.Errorf("the role %s cannot approve, so it cannot approve for one user", grant.Role)
	}
	for _, other := range p.grants {
		if other.Name == grant.Name {
			return errors.New("another token has that name")
		}
	}
	return nil
}

func (p *Policy) addToken(grant Grant, secret string) error {
	if err := p.CheckGrant(grant); err != nil {
		return err
	}
	hash := HashSecret(secret)
	if other, taken := p.grants[hash]; taken {
		return fmt.Errorf("the token %s has the same secret", other.Name)
	}
	p.grants[hash] = grant
	return nil
}
