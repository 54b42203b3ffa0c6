package op

import (
	"encoding/json"
	"time"
)

// Confirmation is what a person sees before approving a call.
type Confirmation struct {
	ID        string          `json:"id"`
	URL       string          `json:"url"`
	ExpiresAt time.Time       `json:"expires_at"`
	Service   string          `json:"service"`
	Purpose   string          `json:"purpose"`
	Operation string          `json:"operation"`
	Risk      Risk            `json:"risk"`
	Arguments json.RawMessage `json:"arguments"`
}
